package mcp

import "sync"

// spareCount is small, since copies that start side by side slow each other down.
const spareCount = 2

// Spares starts copies of one stdio server before they are needed, so that their start overlaps other
// work. Nothing is sent to a copy until Dial takes it. The zero value is ready, and must be closed.
type Spares struct {
	mu      sync.Mutex
	waiting []*Process
}

// take returns a started process. A nil receiver starts one then and there.
func (s *Spares) take(command *Command) (*Process, error) {
	if s == nil {
		return start(command)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	process, err := s.next(command)
	for err == nil && len(s.waiting) < spareCount {
		spare, failure := start(command)
		if failure != nil {
			break
		}
		s.waiting = append(s.waiting, spare)
	}
	return process, err
}

func (s *Spares) next(command *Command) (*Process, error) {
	for len(s.waiting) > 0 {
		spare := s.waiting[0]
		s.waiting = s.waiting[1:]
		if !spare.ExitsWithin(0) {
			return spare, nil
		}
		// It may have met a lock that is free by now.
		spare.stop()
	}
	return start(command)
}

// Close ends the copies that were never used.
func (s *Spares) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, spare := range s.waiting {
		stopping.Go(spare.stop)
	}
	stopping.Wait()
	s.waiting = nil
}
