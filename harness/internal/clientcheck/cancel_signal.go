package clientcheck

var _ = define(Check{
	ID:         "client.cancel.signal",
	Situations: []*Situation{userCancels, userCancelsOnStdio},
	Judge:      (*judge).expectSignal,
	Flaws: []Flaw{
		{Name: "cancels-silently", Summary: "stops waiting for a cancelled call, and does not tell the server", Wrap: keepsQuiet},
		{
			Name: "cancels-silently-on-stdio", Summary: "sends no notifications/cancelled on stdio",
			Wrap: keepsQuiet, In: []*Situation{userCancelsOnStdio}, Revisions: modernRevisions,
		},
	},
})
