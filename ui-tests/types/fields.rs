use semantic_retry::Classify;

#[derive(Classify)]
struct Response {
    #[classify(retry_after)]
    seconds: u64,
    #[classify(prop = "load")]
    load: f64,
    #[classify(status_code)]
    status: String,
}

#[derive(Classify)]
#[classify(transparent)]
struct Wrapper(std::fmt::Error);

fn main() {}
