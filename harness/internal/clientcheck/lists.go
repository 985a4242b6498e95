package clientcheck

import "slices"

func where[List ~[]*T, T any](all List, keep func(*T) bool) List {
	var kept List
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// first returns the earliest item that matches, or nil.
func first[T any](all []*T, match func(*T) bool) *T {
	if at := slices.IndexFunc(all, match); at >= 0 {
		return all[at]
	}
	return nil
}

// last returns the latest item that matches, or nil.
func last[T any](all []*T, match func(*T) bool) *T {
	for _, item := range slices.Backward(all) {
		if match(item) {
			return item
		}
	}
	return nil
}

func always[T any](*T) bool { return true }
