package infoschema

import (
	"slices"

	"tidemark/internal/bq/schema"
)

// JobsSchema has the columns of JOBS_BY_PROJECT, as Google documents them.
var JobsSchema = slices.Concat(
	fields("creation_time:TIMESTAMP project_id project_number:INT64 user_email job_id job_type "+
		"statement_type priority "+
		"start_time:TIMESTAMP end_time:TIMESTAMP query state reservation_id total_bytes_processed:INT64 "+
		"total_slot_ms:INT64"),
	record("error_result", fields("reason location debug_info message")),
	fields("cache_hit:BOOL"),
	tableReference("destination_table"),
	repeated(tableReference("referenced_tables")),
	repeated(record("labels", fields("key value"))),
	repeated(record("timeline",
		integers("elapsed_ms total_slot_ms pending_units completed_units active_units estimated_runnable_units"))),
	repeated(record("job_stages",
		fields("name"), integers("id start_ms end_ms"), repeated(integers("input_stages")),
		phase("wait"), phase("read"), phase("compute"), phase("write"),
		integers("shuffle_output_bytes shuffle_output_bytes_spilled records_read records_written parallel_inputs "+
			"completed_parallel_inputs"),
		fields("status"), repeated(record("steps", fields("kind"), repeated(fields("substeps")))),
		fields("slot_ms:INT64 compute_mode"))),
	fields("total_bytes_billed:INT64 transaction_id parent_job_id"),
	record("session_info", fields("session_id")),
	record("dml_statistics", integers("inserted_row_count deleted_row_count updated_row_count")),
	integers("total_modified_partitions"),
	record("bi_engine_statistics", fields("bi_engine_mode acceleration_mode"), biEngineReasons),
	record("query_info",
		fields("resource_warning optimization_details:JSON"),
		record("query_hashes", fields("normalized_literals")),
		record("performance_insights",
			integers("avg_previous_execution_ms"),
			repeated(record("stage_performance_standalone_insights",
				fields("stage_id:INT64 slot_contention:BOOL insufficient_shuffle_quota:BOOL"), biEngineReasons,
				repeated(record("high_cardinality_joins", integers("left_rows right_rows output_rows step_index"))),
				record("partition_skew", repeated(record("skew_sources", integers("stage_id")))))),
			repeated(record("stage_performance_change_insights",
				integers("stage_id"), record("input_data_change", fields("records_read_diff_percentage:FLOAT64")))))),
	integers("transferred_bytes"),
	record("materialized_view_statistics", repeated(record("materialized_view",
		tableReference("table_reference"), fields("chosen:BOOL estimated_bytes_saved:INT64 rejected_reason")))),
	fields("edition"),
	record("job_creation_reason", fields("code")),
	record("metadata_cache_statistics", repeated(record("table_metadata_cache_usage",
		tableReference("table_reference"), fields("unused_reason explanation staleness table_type")))),
	record("search_statistics", indexUsage),
	fields("query_dialect continuous:BOOL"),
	record("continuous_query_info", fields("output_watermark:TIMESTAMP")),
	fields("principal_subject"),
	repeated(fields("reservation_group_path")),
	integers("total_services_sku_slot_ms"),
	record("vector_search_statistics", indexUsage, repeated(record("stored_columns_usages",
		fields("is_query_accelerated:BOOL"), tableReference("base_table"),
		repeated(
			record("stored_columns_unused_reasons", fields("code message"), repeated(fields("uncovered_columns"))))))),
	repeated(record("external_service_costs",
		fields("external_service"), integers("bytes_processed bytes_billed slot_ms reserved_slot_count"),
		fields("billing_method"))),
)

var (
	biEngineReasons = repeated(record("bi_engine_reasons", fields("code message")))
	indexUsage      = slices.Concat(fields("index_usage_mode"),
		repeated(record("index_unused_reasons", fields("code message"), tableReference("base_table"),
			fields("index_name"))))
)

func tableReference(name string) schema.Schema {
	return record(name, fields("project_id dataset_id table_id"))
}

func phase(name string) schema.Schema {
	return fields(name + "_ratio_avg:FLOAT64 " + name + "_ms_avg:INT64 " + name + "_ratio_max:FLOAT64 " + name +
		"_ms_max:INT64")
}

func integers(names string) schema.Schema {
	list := fields(names)
	for i := range list {
		list[i].Type = schema.Int64.Type()
	}
	return list
}

func record(name string, parts ...schema.Schema) schema.Schema {
	return schema.Schema{{Name: name, Type: schema.StructOf(slices.Concat(parts...)...)}}
}

func repeated(one schema.Schema) schema.Schema {
	return schema.Schema{{Name: one[0].Name, Type: schema.ArrayOf(one[0].Type)}}
}
