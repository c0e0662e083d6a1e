use semantic_retry::Policy;

pub static NEVER: Policy = Policy::never();
