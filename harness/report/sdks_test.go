package report

import (
	"testing"

	"example.com/mcpconform/harness/catalogue"
)

func TestEachSDKDefaultBelongsToARequirement(t *testing.T) {
	for _, known := range sdkDefaults {
		if _, found := catalogue.Lookup(known.id); !found {
			t.Errorf("%s is not in the catalogue", known.id)
		}
	}
}
