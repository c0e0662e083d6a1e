# The manifest that the manual's examples use.
retryPolicyDefaults:
  prod:
    payments:
      priority: 10
      predicate: uri_host == "payments.internal"
      policy: exponential(200ms).max_delay(2s).with_jitter(25%).max_retries(5)
    catch-all:
      priority: 0
      predicate: true
      policy:
        countBox:
          maxRetries: 3
          inner:
            exponential: { baseDelay: 100ms, factor: 3 }
