//! The running size and first fault of a value, which make `validate` constant-time.

use super::Fault;

/// The deepest nesting of a valid value.
pub const MAX_DEPTH: u32 = 64;
/// The most nodes in a valid value.
pub const MAX_NODES: u32 = 4096;
/// The most bytes of text in a valid value, and in its source.
pub const MAX_TEXT: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    text: u32,
    nodes: u16,
    depth: u8,
    pub fault: Option<Fault>,
}

impl Size {
    pub const EMPTY: Self = Self { text: 0, nodes: 0, depth: 0, fault: None };
    pub const LEAF: Self = Self::EMPTY.nested();

    /// The size of two siblings.
    pub const fn beside(self, other: Self) -> Self {
        let sum = Self {
            text: self.text.saturating_add(other.text),
            nodes: self.nodes.saturating_add(other.nodes),
            depth: if self.depth > other.depth { self.depth } else { other.depth },
            fault: if self.fault.is_some() { self.fault } else { other.fault },
        };
        sum.limited()
    }

    /// The size of a new node above these children.
    pub const fn nested(mut self) -> Self {
        self.nodes = self.nodes.saturating_add(1);
        self.depth = self.depth.saturating_add(1);
        self.limited()
    }

    /// The size of a node's children, for when they join a parent of the same kind.
    pub const fn unnested(mut self) -> Self {
        self.nodes -= 1;
        self.depth -= 1;
        self
    }

    pub const fn with_text(self, bytes: usize) -> Self {
        let text = if bytes > MAX_TEXT { u32::MAX } else { bytes as u32 };
        self.beside(Self { text, ..Self::EMPTY })
    }

    pub const fn with_nodes(self, count: usize) -> Self {
        let nodes = if count > MAX_NODES as usize { u16::MAX } else { count as u16 };
        self.beside(Self { nodes, ..Self::EMPTY })
    }

    pub const fn require(mut self, holds: bool, fault: Fault) -> Self {
        if !holds && self.fault.is_none() {
            self.fault = Some(fault);
        }
        self
    }

    const fn limited(self) -> Self {
        self.require(self.depth as u32 <= MAX_DEPTH, Fault::TooDeep)
            .require(self.nodes as u32 <= MAX_NODES, Fault::TooManyNodes)
            .require(self.text as usize <= MAX_TEXT, Fault::TooMuchText)
    }

    /// Builders drop the children of such a value, so that no later walk or drop can overflow
    /// the stack.
    pub const fn is_past_limit(self) -> bool {
        Self { fault: None, ..self }.limited().fault.is_some()
    }

    pub const fn validate(self) -> Result<(), Fault> {
        match self.fault {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }
}
