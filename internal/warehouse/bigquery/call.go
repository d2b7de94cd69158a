package bigquery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	bq "cloud.google.com/go/bigquery"
	"github.com/cenkalti/backoff/v5"
	"google.golang.org/api/googleapi"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/warehouse"
)

// call makes a request that is safe to repeat, until it is answered or patience runs out. The client retries
// most failures itself, for as long as its context lasts, but not a connection that closes without a reply.
func call[Reply any](
	ctx context.Context, patience time.Duration, request func(context.Context) (Reply, error),
) (Reply, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return callWithin(ctx, limited, patience, request)
}

// callWithin is call with patience that has run out when limited, a child of ctx, ends.
func callWithin[Reply any](
	ctx, limited context.Context, patience time.Duration, request func(context.Context) (Reply, error),
) (Reply, error) {
	var failure error
	reply, err := retry(limited, betweenRequests, func() (reply Reply, _ error) {
		if reply, failure = request(limited); failure != nil && transient(failure) {
			return reply, failure
		}
		return reply, backoff.Permanent(failure)
	})
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case limited.Err() != nil: // not a warehouse.Error, since the outcome is unknown
		return reply, fmt.Errorf("BigQuery gave no answer in %s: %s", patience, failure.Error())
	}
	return reply, translate(err)
}

type pauses = backoff.ExponentialBackOff

var (
	betweenRequests = pauses{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: 10 * time.Second}
	betweenJobs     = pauses{InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: updatePeriod}
	betweenPolls    = pauses{InitialInterval: 10 * time.Millisecond, Multiplier: 1.5, MaxInterval: 2 * time.Second}
)

// retry repeats an attempt until it succeeds, its error is backoff.Permanent, or ctx ends.
func retry[T any](ctx context.Context, between pauses, attempt backoff.Operation[T]) (T, error) {
	result, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(&between), backoff.WithMaxElapsedTime(0))
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		err = ctx.Err()
	}
	return result, err
}

// passing are the reasons to repeat a request, whatever its HTTP status: some of them come with 400 or 403.
var passing = slices.Concat(rateLimits, backendFaults, internalFaults)

func transient(err error) bool {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return reply.Code == http.StatusTooManyRequests || reply.Code >= http.StatusInternalServerError &&
			reply.Code != http.StatusNotImplemented ||
			len(reply.Errors) > 0 && slices.Contains(passing, warehouse.Reason(reply.Errors[0].Reason))
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.Contains(err.Error(), "server closed idle connection")
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*warehouse.Error](err)
	return ok
}

// translate turns BigQuery's refusal of a request, or a job's failure, into the warehouse's error.
func translate(err error) error {
	if failure, ok := errors.AsType[*bq.Error](err); ok {
		return warehouse.Errorf(warehouse.Reason(failure.Reason), "%s", failure.Message)
	}
	if denial, ok := errors.AsType[*auth.Error](err); ok && denial.Response != nil {
		return warehouse.Errorf(warehouse.AccessDenied, "cannot sign in to BigQuery: %v", denial)
	}
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return err
	}
	reason := map[int]warehouse.Reason{
		http.StatusNotFound: warehouse.NotFound, http.StatusConflict: warehouse.Duplicate,
		http.StatusPreconditionFailed: warehouse.StaleETag,
	}[reply.Code]
	if reason == "" {
		reason = warehouse.Invalid
		if len(reply.Errors) > 0 {
			reason = warehouse.Reason(reply.Errors[0].Reason)
		}
	}
	if reply.Message == "" {
		return warehouse.Errorf(reason, "BigQuery answered %d %s", reply.Code, http.StatusText(reply.Code))
	}
	return warehouse.Errorf(reason, "%s", reply.Message)
}

var position = regexp.MustCompile(`(?s)^(?:Query error: )?(.*) at \[(\d+):(\d+)\]$`)

// placed moves the position in an error's message to its offset in sql, and names the job.
func placed(err error, sql, job string) error {
	failure, ok := errors.AsType[*warehouse.Error](err)
	if !ok {
		return err
	}
	if match := position.FindStringSubmatch(failure.Message); match != nil {
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		failure.Message, failure.Offset = match[1], sqltext.Offset(sql, line, column)
	}
	failure.Job = job
	return failure
}
