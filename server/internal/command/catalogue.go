package command

import (
	"net/http"
	"time"
)

// Catalogue is the part of the catalogue that comes from manifests, at one version.
// It is immutable.
type Catalogue struct {
	Version  int64
	Modules  []*Module
	Commands []*Command
	// Groups are all that can be held or delegated, sorted, the server's own included.
	Groups []string
}

// ErrCatalogueChanged refuses a write that was prepared under an earlier catalogue. The dispatcher
// prepares it again.
var ErrCatalogueChanged = &Error{
	Status: http.StatusServiceUnavailable, Code: "storage_busy", Applied: "none", RetryAfter: time.Second,
	Message: "the modules have just changed",
}

// CoreVersion is what a manifest's requires_core is compared with.
const CoreVersion = "0.2.0"
