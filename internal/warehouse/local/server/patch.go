package server

import (
	"bytes"
	"maps"
	"net/http"

	json "github.com/go-json-experiment/json/v1"
	bq "google.golang.org/api/bigquery/v2"
)

type properties map[string]json.RawMessage

// overlay applies a PUT or a PATCH to a resource. A PATCH replaces only the top-level properties that are sent,
// and null clears one; but labels and time partitioning are patched key by key.
func overlay[Resource bq.Table | bq.Dataset](r request, resource *Resource) error {
	if r.Method == http.MethodPut {
		*resource = *new(Resource)
		return decodeInto(r.Body, resource)
	}
	patch, err := decode[properties](r.Body)
	if err != nil {
		return err
	}
	text, err := json.Marshal(resource)
	if err == nil {
		text, err = merged(text, *patch)
	}
	if err != nil {
		return invalid("Invalid JSON payload received: %v", err)
	}
	*resource = *new(Resource)
	return decodeInto(bytes.NewReader(text), resource)
}

func merged(object json.RawMessage, patch properties) (json.RawMessage, error) {
	all := properties{}
	if object != nil {
		if err := json.Unmarshal(object, &all); err != nil {
			return nil, err
		}
	}
	for key, change := range patch {
		var inner properties
		if (key == "labels" || key == "timePartitioning") && json.Unmarshal(change, &inner) == nil && inner != nil {
			var err error
			if change, err = merged(all[key], inner); err != nil {
				return nil, err
			}
		}
		all[key] = change
	}
	maps.DeleteFunc(all, func(_ string, v json.RawMessage) bool { return string(v) == "null" })
	return json.Marshal(all)
}
