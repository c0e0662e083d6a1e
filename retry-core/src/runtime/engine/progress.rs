//! The state of a call that has failed at least once.

use super::ledger::Ledger;
use crate::{
    Policy,
    runtime::time::{Clock, Moment, Timer},
    step::{cursor::Cursor, sequence::Stall},
};
use std::{sync::Arc, time::Duration};

/// Bounds a call that outlives very many edits of its rule.
const MAX_TRACKS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Progress {
    pub ledger: Arc<Ledger>,
    pub failures: u32,
    /// Hedges that no failure led to. With `failures`, they number the attempts.
    pub early_hedges: u32,
    /// Retries and hedges since the policy last started afresh, under any rule.
    pub retries: u32,
    /// When the latest attempt began. Kept for `reset_after` only.
    pub attempt_started: Option<(Clock, Moment)>,
    /// The end of a hint that one attempt of a hedged call was given.
    pub held_until: Option<Moment>,
    pub timed_out: bool,
    pub stall: Stall,
    pub wait: Duration,
    pub timer: Option<Timer>,
    pub tracks: Vec<Track>,
}

/// How far one policy has run in this call.
#[derive(Clone, Debug)]
pub(super) struct Track {
    policy: Policy,
    cursor: Cursor,
    /// The call's retries that `cursor` has counted.
    counted: u32,
}

impl Progress {
    /// The cursor of `policy`, for one step, after catching up with the retries made under other
    /// rules. So neither an edit nor alternating failures restart the count.
    pub fn cursor(&mut self, policy: &Policy) -> &mut Cursor {
        let known = self.tracks.iter().rposition(|track| track.policy == *policy);
        let at = known.unwrap_or_else(|| {
            if self.tracks.len() == MAX_TRACKS {
                self.tracks.remove(0);
            }
            self.tracks.push(Track {
                policy: policy.clone(),
                cursor: Cursor::new(policy),
                counted: 0,
            });
            self.tracks.len() - 1
        });
        let track = &mut self.tracks[at];
        if self.retries > track.counted {
            track.cursor.skip(policy, self.retries - track.counted);
        }
        track.counted = self.retries.saturating_add(1);
        &mut track.cursor
    }

    pub fn start_afresh(&mut self) {
        self.tracks.clear();
        self.retries = 0;
        self.stall = Stall::default();
        self.ledger.restore_all();
    }

    pub fn note_attempt_start(&mut self) {
        if let Some((clock, started)) = &mut self.attempt_started {
            *started = clock.now();
        }
    }
}
