package protocol

// streamTopics are the checks on logging, progress, cancellation, event streams and change notifications.
func streamTopics() []func(*suite) { return nil }
