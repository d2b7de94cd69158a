package doctor

import (
	"context"
	"errors"
	"regexp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

const (
	credentialsTitle = "The credentials are accepted"
	signIn           = "run gcloud auth application-default login, or tidemark init-creds for a service account's key"
)

// SignInFailure is the check of credentials with which the warehouse could not even be opened.
func SignInFailure(err error) Check {
	return passed(Account, "", credentialsTitle).after(err, right{}).fixedBy(signIn)
}

// account reports whether jobs run, without which nothing else can be tried.
func (e *exam) account(ctx context.Context) bool {
	project := catalog.Name{Project: e.Project}
	credentials := passed(Account, "", credentialsTitle)
	jobs := passed(Account, e.Project, "runs jobs").after(e.w.exec(ctx, "SELECT 1"), reading(createJobs, project))
	switch {
	case ctx.Err() != nil:
		return false
	case jobs.Fix == signIn:
		jobs.Subject, jobs.Title = "", credentialsTitle
	case e.Simulated:
		e.add(credentials.is(NotTried, "this warehouse has no accounts"))
	case jobs.Status == Passed || jobs.Permission != "":
		e.add(credentials)
	}
	if jobs.Status == Failed && jobs.Fix == "" {
		jobs.Fix = "check --project, --location and defaultReservation, and that BigQuery can be reached"
	}
	if e.add(jobs); jobs.Status != Passed {
		return false
	}
	e.each(ctx, []task{func() []Check { return []Check{e.childJobs(ctx), e.ownJob(ctx)} }})
	return true
}

// childJobs reads the result of a script, which is that of one of its children.
func (e *exam) childJobs(ctx context.Context) Check {
	c := passed(Account, e.Project, "lists the child jobs of a script")
	result, err := warehouse.Query(ctx, e.w, warehouse.Job{SQL: "SELECT 1; SELECT 2"})
	if err == nil && rowsOf(result) != "rows (2)" {
		return c.is(Failed, "the script's last result did not arrive").fixedBy(report)
	}
	return c.after(err, reading(listJobs, catalog.Name{Project: e.Project}))
}

// An error is the one reply that has both what a script says of itself and the id that its job was given.
const nameOwnJob = "DECLARE own DEFAULT FORMAT('<%s %s>', @@project_id, @@script.job_id); SELECT ERROR(own)"

var ownName = regexp.MustCompile(`<(\S+) (\S+)>`)

// ownJob looks a job up as a runner does that finds a lease.
func (e *exam) ownJob(ctx context.Context) Check {
	c := passed(Account, e.Project, "shows the job that a script names as its own, as leases need")
	takes := reading(getJobs, catalog.Name{Project: e.Project})
	err := e.w.exec(ctx, nameOwnJob)
	failure, ok := errors.AsType[*warehouse.Error](err)
	if err != nil && (!ok || !ownName.MatchString(failure.Message)) {
		return c.after(err, takes)
	}
	if !ok {
		return c.is(Failed, "a script that raised an error succeeded").fixedBy(report)
	}
	name := ownName.FindStringSubmatch(failure.Message)
	if failure.Job != "" && failure.Job != name[2] {
		return c.is(Failed, "@@script.job_id is not the id of the job").fixedBy(report)
	}
	running, err := e.w.Running(ctx, warehouse.JobName{Project: name[1], Location: e.Location, ID: name[2]})
	if running {
		return c.is(Failed, "a job that has ended is shown as running").fixedBy(report)
	}
	return c.after(err, takes).bearable("a run that is killed holds its table for 24 hours")
}
