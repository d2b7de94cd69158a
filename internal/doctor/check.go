package doctor

import (
	"errors"

	"tidemark/internal/warehouse"
)

// Status is how a check ended.
type Status string

// The ways for a check to end.
const (
	Passed   Status = "passed"
	Warning  Status = "warning" // runs work, at a cost
	Failed   Status = "failed"
	NotTried Status = "notTried"
)

// Group is what some checks are about.
type Group string

// The groups, in the order of their checks.
const (
	Account    Group = "account"
	Sources    Group = "sources"
	Datasets   Group = "datasets"
	Behaviours Group = "behaviours"
	Cleanup    Group = "cleanup"
)

// Finding is the part of a check that may be shared. It holds only this package's own words and figures from its own
// tables: never a name of the user's, nor a message of the warehouse, since those hold names.
type Finding struct {
	Group      Group            `json:"group"`
	Title      string           `json:"check"`
	Status     Status           `json:"status"`
	Note       string           `json:"note,omitempty"`
	Reason     warehouse.Reason `json:"reason,omitempty"` // of the warehouse's refusal
	Permission string           `json:"permission,omitempty"`
	Role       string           `json:"role,omitempty"`
}

// Check is a finding, with what only the user should see.
type Check struct {
	Finding

	Subject string // the table, dataset or project
	Message string
	Fix     string
}

func passed(group Group, subject, title string) Check {
	return Check{Finding: Finding{Group: group, Title: title, Status: Passed}, Subject: subject}
}

// is gives a check another status, and the reason for it.
func (c Check) is(status Status, note string) Check {
	c.Status, c.Note = status, note
	return c
}

func (c Check) fixedBy(fix string) Check {
	c.Fix = fix
	return c
}

// bearable makes a warning of a failure that runs can live with.
func (c Check) bearable(consequence string) Check {
	if c.Status != Failed {
		return c
	}
	return c.is(Warning, consequence)
}

// after ends a check with the outcome of a request that takes a right.
func (c Check) after(err error, takes right) Check {
	if err == nil {
		return c
	}
	c.Status, c.Message = Failed, err.Error()
	if refusal, ok := errors.AsType[*warehouse.Error](err); ok {
		c.Reason, c.Message = refusal.Reason, refusal.Message
	}
	if c.Reason == warehouse.Unsupported {
		return c.is(NotTried, "the local warehouse does not support it")
	}
	return c.advised(takes)
}
