package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"
)

type junitSuite struct {
	XMLName   xml.Name    `xml:"testsuite"`
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      junitTime   `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    junitTime     `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitTime is seconds without an exponent, which readers of JUnit do not take.
type junitTime float64

func (t junitTime) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(t)), nil }

// WriteJUnit writes one test case for each result, and one for each problem of the run as a whole. JUnit
// has no warnings: one that does not fail the run is a pass with output, and a known failure is skipped.
func (r *Report) WriteJUnit(w io.Writer) error {
	r = r.inert()
	suite := junitSuite{Name: r.Target, Time: junitTime(r.Seconds), Timestamp: r.Started.Format(time.RFC3339)}
	for _, problem := range r.problems() {
		testCase, outcome := junitCase{Class: "mcpconform.run", Name: problem.Name}, &junitOutcome{Message: problem.Text}
		if problem.Failure {
			testCase.Failure = outcome
		} else {
			testCase.Error = outcome
		}
		suite.add(testCase)
	}
	for _, result := range r.Results {
		suite.add(r.junitCase(result))
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	return err
}

func (r *Report) junitCase(result Result) junitCase {
	testCase := junitCase{
		Class: result.ID, Name: strings.TrimSpace(result.where() + " " + result.Scenario), Time: junitTime(result.Seconds),
	}
	switch {
	case r.fails(result):
		testCase.Failure = &junitOutcome{result.Reason, result.String()}
	case result.Outage != "" && result.Status == Error:
		testCase.Error = &junitOutcome{Message: result.Outage}
	case result.Status == Error:
		testCase.Error = &junitOutcome{result.Reason, result.String()}
	case result.Known:
		testCase.Skipped = &junitOutcome{Message: "accepted by the baseline: " + result.Reason}
	case result.Status == Skip:
		reason := strings.TrimPrefix(result.explanation(), result.label()+": ")
		testCase.Skipped = &junitOutcome{Message: result.label() + ": " + reason}
	case result.Status == Warn:
		testCase.Output = result.String()
	}
	return testCase
}

func (s *junitSuite) add(testCase junitCase) {
	s.Cases = append(s.Cases, testCase)
	s.Tests++
	switch {
	case testCase.Failure != nil:
		s.Failures++
	case testCase.Error != nil:
		s.Errors++
	case testCase.Skipped != nil:
		s.Skipped++
	}
}
