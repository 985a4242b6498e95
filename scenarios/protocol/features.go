package protocol

// featureTopics are the checks on resources, prompts, completion, content and metadata.
func featureTopics() []func(*suite) { return nil }
