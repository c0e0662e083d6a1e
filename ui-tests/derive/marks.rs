use semantic_retry::Classify;

#[derive(Classify)]
enum Variants {
    #[classify(transeint)]
    Misspelt,
    #[classify(transient, permanent)]
    Both,
    #[classify(status_code)]
    NoStatus,
    #[classify(status_code = 5030)]
    BadStatus,
    #[classify(transient = true)]
    FlagWithValue,
    #[classify(retry_after)]
    FieldKey(std::time::Duration),
    #[classify(transparent)]
    TwoFields(std::io::Error, String),
    #[classify(crate = semantic_retry)]
    CrateOnVariant,
}

#[derive(Classify)]
#[classify(status_code = 503)]
struct Fields {
    #[classify(status_code)]
    twice: u16,
    #[classify(transient)]
    variant_key: bool,
    #[classify(prop)]
    nameless: String,
}

#[derive(Classify)]
union Raw {
    code: u16,
}

fn main() {
    // The types still implement the trait, so their users draw no errors.
    Variants::Both.is_permanent();
}
