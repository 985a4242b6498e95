package protocol

// inputTopics are the checks on what a server asks of the client, and on tasks.
func inputTopics() []func(*suite) {
	return []func(*suite){
		serverRequests, elicitationForms, elicitationURLs, elicitationAnswers, sampling, rounds, tasks, tasksExtension,
	}
}
