package doctor

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

const (
	jobUser        = "roles/bigquery.jobUser"
	user           = "roles/bigquery.user"
	resourceViewer = "roles/bigquery.resourceViewer"
	dataViewer     = "roles/bigquery.dataViewer"
	dataEditor     = "roles/bigquery.dataEditor"
	dataOwner      = "roles/bigquery.dataOwner"
)

const (
	createJobs      = "bigquery.jobs.create"
	getJobs         = "bigquery.jobs.get"
	listJobs        = "bigquery.jobs.list"
	listAllJobs     = "bigquery.jobs.listAll"
	createDatasets  = "bigquery.datasets.create"
	getDatasets     = "bigquery.datasets.get"
	updateDatasets  = "bigquery.datasets.update"
	deleteDatasets  = "bigquery.datasets.delete"
	getGrants       = "bigquery.tables.getIamPolicy"
	getTables       = "bigquery.tables.get"
	listTables      = "bigquery.tables.list"
	readRows        = "bigquery.tables.getData"
	createTables    = "bigquery.tables.create"
	updateTables    = "bigquery.tables.update"
	writeRows       = "bigquery.tables.updateData"
	deleteTables    = "bigquery.tables.delete"
	createSnapshots = "bigquery.tables.createSnapshot"
	deleteSnapshots = "bigquery.tables.deleteSnapshot"
)

// roles has a small predefined role for each permission. Only these permissions are taken from a message,
// where a table's name may look like one.
var roles = map[string]string{
	createJobs: jobUser, getJobs: resourceViewer, listAllJobs: resourceViewer,
	listJobs: user, createDatasets: user,
	getDatasets: dataViewer, getTables: dataViewer, listTables: dataViewer, readRows: dataViewer,
	"bigquery.routines.get": dataViewer, createSnapshots: dataEditor,
	createTables: dataEditor, updateTables: dataEditor, writeRows: dataEditor, deleteTables: dataEditor,
	deleteSnapshots: dataOwner, updateDatasets: dataOwner, deleteDatasets: dataOwner,
	getGrants: dataViewer, "bigquery.rowAccessPolicies.list": dataOwner,
	"bigquery.connections.use": "roles/bigquery.connectionUser",
}

var permissionLike = regexp.MustCompile(`bigquery\.\w+\.\w+`)

// right is the permission that a request is known to take. A refusal that names another is believed.
type right struct {
	permission string
	on         catalog.Name
	writes     bool // runs write there, so a role that only reads would not be enough
}

func reading(permission string, on catalog.Name) right { return right{permission, on, false} }
func writing(permission string, on catalog.Name) right { return right{permission, on, true} }

// advised says what mends a failed check.
func (c Check) advised(takes right) Check {
	for _, word := range permissionLike.FindAllString(c.Message, -1) {
		if roles[word] != "" {
			c.Permission = cmp.Or(c.Permission, word)
		}
	}
	switch {
	case strings.Contains(c.Message, "cannot sign in"), c.Reason == "authError", c.Reason == "required":
		return c.fixedBy(signIn)
	case strings.Contains(c.Message, "VPC Service Controls"):
		return c.fixedBy("run inside the service perimeter, or have an ingress rule added for this account")
	case strings.Contains(c.Message, "Drive credentials"):
		return c.fixedBy("share the file with this account, and sign in with the scope of Google Drive")
	case c.Reason == "accessNotConfigured":
		return c.fixedBy("enable the BigQuery API in the project " + takes.on.Project)
	case c.Reason == "billingNotEnabled":
		return c.fixedBy("enable billing for the project " + takes.on.Project)
	case c.Reason == warehouse.AccessDenied, strings.Contains(c.Message, "Access Denied: "): // perhaps quoted
		c.Permission = cmp.Or(c.Permission, takes.permission)
	case c.Permission == "":
		return c
	}
	if c.Role = roles[c.Permission]; c.Role == dataViewer && takes.writes {
		c.Role = dataEditor
	}
	where := "the dataset " + takes.on.Parent().String()
	switch {
	case c.Permission == createJobs:
		where = "the project that runs the jobs"
	case c.Role == user || c.Role == resourceViewer || takes.on.Dataset == "":
		where = "the project " + takes.on.Project
	}
	return c.fixedBy(fmt.Sprintf("for %s, grant %s on %s", c.Permission, c.Role, where))
}
