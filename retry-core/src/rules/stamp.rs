//! Which of two revisions of a database's store is the later.

/// Names a revision. The default is the one before the first.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    pub revision: u64,
    /// In microseconds since 1970.
    pub made_at: u64,
}

impl Stamp {
    /// A database that was restored from a backup uses numbers again, so the time counts too.
    pub fn is_after(self, other: Self) -> bool {
        self.revision > other.revision || self.made_at > other.made_at
    }

    /// Whether going to it from `other` would be going back, and so might lift a halt.
    pub fn is_before(self, other: Self) -> bool {
        self != other && !self.is_after(other)
    }
}
