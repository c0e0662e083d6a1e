#[semantic_retry::retry(policy = "periodic(1s).max_retries(3)", rerun)]
pub fn never_instantiated<T: Default>() -> Result<T, ()> {
    Ok(T::default())
}
