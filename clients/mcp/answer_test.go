package mcp

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnAnswerDoesNotStopALaterRequestWithTheSameID(t *testing.T) {
	g := NewWithT(t)
	var handling handlers
	earlier, stopEarlier := context.WithCancel(t.Context())
	later, stopLater := context.WithCancel(t.Context())
	release := handling.add("1", stopEarlier)
	handling.add("1", stopLater)

	release()
	g.Expect(earlier.Err()).To(MatchError(context.Canceled))
	g.Expect(later.Err()).To(Succeed())
	handling.cancel("1")
	g.Expect(later.Err()).To(MatchError(context.Canceled))
}
