package protocol

// streamTopics are the checks on logging, progress, cancellation, event streams and change notifications.
func streamTopics() []func(*suite) { return nil }

// openingTopics run first, since they open the streams that stay open for the rest of the run.
func openingTopics() []func(*suite) { return nil }
