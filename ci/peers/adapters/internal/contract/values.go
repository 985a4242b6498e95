package contract

import "iter"

// Values reads an SDK's list to its end, and takes one value from each entry.
func Values[Entry any](entries iter.Seq2[Entry, error], value func(Entry) string) ([]string, error) {
	var values []string
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		values = append(values, value(entry))
	}
	return values, nil
}

// Texts returns the texts in an SDK's content blocks, resource contents or prompt messages.
func Texts[Block any](blocks []Block) []string {
	var texts []string
	for _, block := range blocks {
		var read struct {
			Text    string
			Content struct{ Text string }
		}
		if convert(block, &read) == nil && read.Text+read.Content.Text != "" {
			texts = append(texts, read.Text+read.Content.Text)
		}
	}
	return texts
}
