package planted

// streamFaults are about logging, progress, cancellation, event streams and change notifications.
var streamFaults = []Fault{}
