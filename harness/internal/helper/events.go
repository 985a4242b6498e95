package helper

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EventKind is something that happened to a helper.
type EventKind string

// What happens to a stdio server. One that is killed outright records no Exited.
const (
	Started     EventKind = "started"
	InputClosed EventKind = "input closed"
	// Signalled is SIGTERM, SIGINT or SIGHUP.
	Signalled EventKind = "signalled"
	Exited    EventKind = "exited"

	opened EventKind = "opened"
)

// Event is one entry in a kit's record.
type Event struct {
	Kind EventKind `json:"kind"`
	Time time.Time `json:"time"`
	// Process is the value of HeaderStdio on the requests of this stdio server.
	Process string `json:"process"`
	// Detail is the name of a signal, or the address that the browser was given.
	Detail string `json:"detail"`
}

// Events is the life of each stdio server that the client started, in the order of time.
func (k *Kit) Events() []Event {
	var events []Event
	for _, event := range k.read() {
		if event.Kind != opened {
			events = append(events, event)
		}
	}
	return events
}

// Opened lists the addresses that the browser was given, also those that it would not load.
func (k *Kit) Opened() []string {
	var addresses []string
	for _, event := range k.read() {
		if event.Kind == opened {
			addresses = append(addresses, event.Detail)
		}
	}
	return addresses
}

func (k *Kit) read() []Event {
	text, _ := os.ReadFile(filepath.Join(k.folder, eventsFile)) // a closed kit has no events
	var events []Event
	for line := range bytes.Lines(text) {
		var event Event
		if json.Unmarshal(line, &event) == nil { // the last line may be unfinished
			events = append(events, event)
		}
	}
	return events
}

// record appends in one write, since several processes share the file.
func (k *Kit) record(event Event) error {
	event.Time = time.Now()
	line, err := json.Marshal(event, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(k.folder, eventsFile), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}
