struct Unclassified;

semantic_retry::register_classify!(Unclassified);

fn main() {}
