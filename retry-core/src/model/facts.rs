//! What is known of a whole policy without walking it. Each word updates this as it is added.

use super::{Combine, Fault, Modifier, PolicyNode, Predicate, size::Size};

#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub size: Size,
    /// The counters that stepping needs: one for each node, or two if it keeps its last wait.
    pub counters: u16,
    pub timed: bool,
    pub jittered: bool,
    /// It can go on for ever with waits of zero, which reach no `max_total_delay`.
    spins: bool,
    end: End,
}

/// What ends a policy. Ordered from the most to the least bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    /// A count or a time limit.
    Limited,
    /// As `Summed`, and `.forever()` says that it need not end.
    SummedForever,
    /// Only the sum of the waits.
    Summed,
    /// Nothing, and `.forever()` says so.
    Forever,
    Unlimited,
}

impl Facts {
    /// The facts of a word that starts a policy.
    pub const fn leaf(node: &PolicyNode) -> Self {
        let mut facts = Self {
            size: Size::LEAF,
            counters: 1,
            timed: false,
            jittered: false,
            spins: false,
            end: End::Unlimited,
        };
        match *node {
            PolicyNode::Never => facts.end = End::Limited,
            PolicyNode::Immediate
            | PolicyNode::Periodic(0)
            | PolicyNode::Fibonacci(0, 0)
            | PolicyNode::Linear(0, 0) => facts.spins = true,
            PolicyNode::Exponential(base, factor) => {
                facts.require(factor.is_finite() && factor > 0.0, Fault::Factor);
                facts.spins = base == 0 || factor < 1.0;
            }
            PolicyNode::ExponentialBetween(base, low, high) => {
                facts.require(low > 0.0 && low <= high && high.is_finite(), Fault::FactorRange);
                (facts.counters, facts.jittered, facts.spins) = (2, true, base == 0 || low < 1.0);
            }
            PolicyNode::Waits(ref waits) => {
                (facts.size, facts.end) = (facts.size.with_nodes(waits.count()), End::Limited);
            }
            PolicyNode::Decorrelated(base, cap, factor) => {
                facts.require(base > 0, Fault::ZeroBase);
                facts.require(base <= cap, Fault::CapOrder);
                facts.require(factor.is_finite() && factor > 1.0, Fault::NoGrowth);
                (facts.counters, facts.jittered) = (2, true);
            }
            _ => {}
        }
        facts
    }

    /// Makes room for a predicate under the next node.
    pub const fn beside(mut self, predicate: &Predicate) -> Self {
        self.size = self.size.beside(predicate.size);
        self
    }

    pub const fn modified(mut self, modifier: &Modifier) -> Self {
        self.size = self.size.nested();
        self.counters = self.counters.saturating_add(1);
        match *modifier {
            Modifier::MaxRetries(_) => self.end = End::Limited,
            Modifier::Within(_) | Modifier::TryFor(_) => {
                (self.end, self.timed) = (End::Limited, true)
            }
            Modifier::MaxTotalDelay(_) => match self.end {
                End::Forever => self.end = End::SummedForever,
                End::Unlimited => self.end = End::Summed,
                _ => {}
            },
            Modifier::Clamp(min, max) => {
                self.require(min <= max, Fault::ClampOrder);
                self.spins = max == 0 || self.spins && min == 0;
            }
            Modifier::AddDelay(delay) => self.spins &= delay == 0,
            Modifier::AddJitter(most) => {
                self.spins &= most == 0;
                self.jittered = true;
            }
            Modifier::Jitter(fraction) => {
                self.require(fraction.is_finite() && fraction >= 0.0, Fault::Jitter);
                self.jittered = true;
            }
            Modifier::JitterBetween(low, high) => {
                let are_finite = low.is_finite() && high.is_finite();
                self.require(are_finite && low >= 0.0 && high >= 0.0, Fault::Jitter);
                self.require(low <= high, Fault::JitterOrder);
                self.spins |= high == 0.0;
                self.jittered = true;
            }
            Modifier::FullJitter => self.jittered = true,
            Modifier::OnlyWhen(_) | Modifier::ExceptWhen(_) => {}
        }
        self.spins &= !matches!(self.end, End::Limited);
        self
    }

    /// An intersection ends with its first side to end, and the others with their last.
    pub const fn combined(self, combine: Combine, other: Self) -> Self {
        let needs_both = matches!(combine, Combine::Intersect);
        let ends_first = (self.end as u8) < (other.end as u8);
        Self {
            size: self.size.beside(other.size).nested(),
            counters: self.counters.saturating_add(other.counters).saturating_add(1),
            timed: self.timed || other.timed,
            jittered: self.jittered || other.jittered,
            spins: if needs_both { self.spins && other.spins } else { self.spins || other.spins },
            end: if ends_first == needs_both { self.end } else { other.end },
        }
    }

    pub const fn forever(mut self) -> Self {
        match self.end {
            End::Summed => self.end = End::SummedForever,
            End::Unlimited => self.end = End::Forever,
            _ => {}
        }
        self
    }

    pub const fn has_limit(self) -> bool {
        !self.is_endless() && !self.spins
    }

    #[inline]
    pub const fn is_endless(self) -> bool {
        matches!(self.end, End::Forever | End::Unlimited)
    }

    #[cfg(feature = "parse")]
    pub const fn lacks_limit(self) -> bool {
        !self.has_limit() && matches!(self.end, End::Summed | End::Unlimited)
    }

    const fn require(&mut self, holds: bool, fault: Fault) {
        self.size = self.size.require(holds, fault);
    }
}
