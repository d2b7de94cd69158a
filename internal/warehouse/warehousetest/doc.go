// Package warehousetest holds the tests that every implementation of warehouse.Warehouse must pass. The BigQuery back
// end takes them through the REST server, with and without faults on the wire.
package warehousetest
