package googlesql

import (
	"slices"
	"strings"
	"sync"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
)

// features are those parts of GoogleSQL that BigQuery has.
var features = []gs.LanguageFeature{
	gs.LanguageFeatureFeatureAdditionalStringFunctions, gs.LanguageFeatureFeatureAggregateFiltering,
	gs.LanguageFeatureFeatureAllowConsecutiveOn, gs.LanguageFeatureFeatureAllowDashesInTableName,
	gs.LanguageFeatureFeatureAllowRegexpExtractOptionals, gs.LanguageFeatureFeatureAlterColumnSetDataType,
	gs.LanguageFeatureFeatureAlterTableRenameColumn, gs.LanguageFeatureFeatureAlterViewsAlterColumnSetOptions,
	gs.LanguageFeatureFeatureAnalyticFunctions, gs.LanguageFeatureFeatureAnnotationFramework,
	gs.LanguageFeatureFeatureBareArrayAccess, gs.LanguageFeatureFeatureBignumericType, gs.LanguageFeatureFeatureByName,
	gs.LanguageFeatureFeatureCaseStmt, gs.LanguageFeatureFeatureCbrtFunctions,
	gs.LanguageFeatureFeatureChainedFunctionCalls,
	gs.LanguageFeatureFeatureCivilTime, gs.LanguageFeatureFeatureCollationSupport,
	gs.LanguageFeatureFeatureColumnDefaultValue,
	gs.LanguageFeatureFeatureConcatMixedTypes, gs.LanguageFeatureFeatureCorresponding,
	gs.LanguageFeatureFeatureCorrespondingFull,
	gs.LanguageFeatureFeatureCreateAggregateFunction, gs.LanguageFeatureFeatureCreateMaterializedViewClusterBy,
	gs.LanguageFeatureFeatureCreateMaterializedViewPartitionBy, gs.LanguageFeatureFeatureCreateSnapshotTable,
	gs.LanguageFeatureFeatureCreateTableAsSelectColumnList, gs.LanguageFeatureFeatureCreateTableClone,
	gs.LanguageFeatureFeatureCreateTableClusterBy, gs.LanguageFeatureFeatureCreateTableCopy,
	gs.LanguageFeatureFeatureCreateTableFieldAnnotations, gs.LanguageFeatureFeatureCreateTableFunction,
	gs.LanguageFeatureFeatureCreateTableLike, gs.LanguageFeatureFeatureCreateTableNotNull,
	gs.LanguageFeatureFeatureCreateTablePartitionBy, gs.LanguageFeatureFeatureCreateViewWithColumnList,
	gs.LanguageFeatureFeatureCreateViewsWithColumnOptions, gs.LanguageFeatureFeatureDateArithmetics,
	gs.LanguageFeatureFeatureDateTimeConstructors, gs.LanguageFeatureFeatureDecimalAlias,
	gs.LanguageFeatureFeatureDisableFloat32,
	gs.LanguageFeatureFeatureDmlUpdateWithJoin, gs.LanguageFeatureFeatureEnableConstantExpressionInJsonPath,
	gs.LanguageFeatureFeatureEnableEditDistanceBytes, gs.LanguageFeatureFeatureEncryption,
	gs.LanguageFeatureFeatureEnforceMicrosModeInIntervalType, gs.LanguageFeatureFeatureExtendedDateTimeSignatures,
	gs.LanguageFeatureFeatureExtendedGeographyParsers, gs.LanguageFeatureFeatureForIn,
	gs.LanguageFeatureFeatureForSystemTimeAsOf,
	gs.LanguageFeatureFeatureForeignKeys, gs.LanguageFeatureFeatureFormatInCast, gs.LanguageFeatureFeatureGeography,
	gs.LanguageFeatureFeatureGroupByAll, gs.LanguageFeatureFeatureGroupByArray, gs.LanguageFeatureFeatureGroupByRollup,
	gs.LanguageFeatureFeatureGroupByStruct, gs.LanguageFeatureFeatureGroupingBuiltin,
	gs.LanguageFeatureFeatureGroupingSets,
	gs.LanguageFeatureFeatureHavingInAggregate, gs.LanguageFeatureFeatureIntervalType,
	gs.LanguageFeatureFeatureInverseTrigFunctions,
	gs.LanguageFeatureFeatureIsDistinct, gs.LanguageFeatureFeatureJsonArrayFunctions,
	gs.LanguageFeatureFeatureJsonConstructorFunctions, gs.LanguageFeatureFeatureJsonFlattenFunction,
	gs.LanguageFeatureFeatureJsonKeysFunction, gs.LanguageFeatureFeatureJsonLaxValueExtractionFunctions,
	gs.LanguageFeatureFeatureJsonMutatorFunctions, gs.LanguageFeatureFeatureJsonQueryLax,
	gs.LanguageFeatureFeatureJsonType,
	gs.LanguageFeatureFeatureJsonValueExtractionFunctions, gs.LanguageFeatureFeatureLikeAnySomeAll,
	gs.LanguageFeatureFeatureLikeAnySomeAllArray, gs.LanguageFeatureFeatureLimitInAggregate,
	gs.LanguageFeatureFeatureLiteralConcatenation, gs.LanguageFeatureFeatureMatchMakeStructInGroupBy,
	gs.LanguageFeatureFeatureMatchRecognize, gs.LanguageFeatureFeatureNamedArguments,
	gs.LanguageFeatureFeatureNonSqlProcedure,
	gs.LanguageFeatureFeatureNullHandlingModifierInAggregate, gs.LanguageFeatureFeatureNullHandlingModifierInAnalytic,
	gs.LanguageFeatureFeatureNullsFirstLastInOrderBy, gs.LanguageFeatureFeatureNumericType,
	gs.LanguageFeatureFeatureOmitInsertColumnList, gs.LanguageFeatureFeatureOptInNewBehaviorNotLikeAnySomeAll,
	gs.LanguageFeatureFeatureOrderByCollate, gs.LanguageFeatureFeatureOrderByInAggregate,
	gs.LanguageFeatureFeatureParameterizedTypes,
	gs.LanguageFeatureFeaturePipeNamedWindows, gs.LanguageFeatureFeaturePipeWith, gs.LanguageFeatureFeaturePipes,
	gs.LanguageFeatureFeaturePivot, gs.LanguageFeatureFeatureQualify, gs.LanguageFeatureFeatureRangeType,
	gs.LanguageFeatureFeatureRemoteFunction, gs.LanguageFeatureFeatureRepeat,
	gs.LanguageFeatureFeatureRoundWithRoundingMode,
	gs.LanguageFeatureFeatureSafeFunctionCall, gs.LanguageFeatureFeatureScriptLabel,
	gs.LanguageFeatureFeatureSelectStarExceptReplace,
	gs.LanguageFeatureFeatureSimplifyPivotRewrite,
	gs.LanguageFeatureFeatureStructPositionalAccessor, gs.LanguageFeatureFeatureTableValuedFunctions,
	gs.LanguageFeatureFeatureTablesample, gs.LanguageFeatureFeatureTemplateFunctions,
	gs.LanguageFeatureFeatureTimeBucketFunctions,
	gs.LanguageFeatureFeatureTypeofFunction, gs.LanguageFeatureFeatureUnenforcedPrimaryKeys,
	gs.LanguageFeatureFeatureUnpivot,
	gs.LanguageFeatureFeatureWeekWithWeekday, gs.LanguageFeatureFeatureWithExpression,
	gs.LanguageFeatureFeatureWithOnSubquery,
	gs.LanguageFeatureFeatureWithRecursive,
}

func newLanguage() *gs.LanguageOptions {
	language := must(gs.NewLanguageOptions())
	for _, feature := range features {
		check(language.EnableLanguageFeature(feature))
	}
	check(language.SetProductMode(gs.ProductModeProductExternal))
	check(language.SetSupportsAllStatementKinds())
	check(language.EnableReservableKeyword("QUALIFY", true))
	check(language.EnableReservableKeyword("MATCH_RECOGNIZE", true))
	return language
}

var language = sync.OnceValue(newLanguage)

func parserOptions() *gs.ParserOptions {
	options := must(gs.NewParserOptions())
	check(options.SetLanguageOptions(newLanguage())) // this empties what it is given
	return options
}

func analyzerOptions() *gs.AnalyzerOptions {
	options := must(gs.NewAnalyzerOptions(language()))
	check(options.SetDefaultTimeZone(&gs.TimeZone{})) // the zero zone is UTC
	check(options.SetErrorMessageMode(gs.ErrorMessageModeErrorMessageOneLine))
	check(options.SetParseLocationRecordType(gs.ParseLocationRecordTypeParseLocationRecordFullNodeScope))
	check(options.SetPruneUnusedColumns(true))
	// The rewrites left on spell out PIVOT, UNPIVOT, ROLLUP, CUBE and TYPEOF. These would only obscure.
	for _, rewrite := range []gs.ResolvedASTRewrite{
		gs.ResolvedASTRewriteRewriteWithExpr, gs.ResolvedASTRewriteRewriteLikeAnyAll,
		gs.ResolvedASTRewriteRewriteBuiltinFunctionInliner, gs.ResolvedASTRewriteRewriteInsertDmlValues,
		gs.ResolvedASTRewriteRewriteNulliferrorFunction, gs.ResolvedASTRewriteRewriteMatchRecognizeFunction,
	} {
		check(options.DisableRewrite(rewrite))
	}
	return options
}

// builtins holds GoogleSQL's functions, and what BigQuery adds to them.
var builtins = sync.OnceValue(func() *gs.SimpleCatalog {
	c := must(gs.NewSimpleCatalog("builtins", typeFactory()))
	check(c.AddBuiltinFunctionsAndTypes(&gs.BuiltinFunctionOptions{LanguageOptions: language()}))
	for _, alias := range []string{"int", "smallint", "integer", "bigint", "tinyint", "byteint"} {
		check(c.AddType(alias, engineType(schema.Int64.Type())))
	}
	first, second := templated(gs.SignatureArgumentKindArgTypeAny1), templated(gs.SignatureArgumentKindArgTypeAny2)
	check(c.AddFunction(newFunction("max_by", gs.FunctionEnums_ModeAggregate, first, first, second)))
	check(c.AddFunction(newFunction("min_by", gs.FunctionEnums_ModeAggregate, first, first, second)))
	check(c.AddFunction(containsSubstr()))
	return c
})

func containsSubstr() *gs.Function {
	constant := must(gs.NewFunctionArgumentTypeOptions())
	must(constant.SetMustBeConstantExpression(true))
	subject, search := templated(gs.SignatureArgumentKindArgTypeAny1), fixedWith(schema.String.Type(), constant)
	signature := func(args ...*gs.FunctionArgumentType) *gs.FunctionSignature {
		return must(gs.NewFunctionSignature3(fixed(schema.Bool.Type()), args, 0))
	}
	return must(gs.NewFunction2([]string{"contains_substr"}, bigQueryGroup, gs.FunctionEnums_ModeScalar,
		[]*gs.FunctionSignature{
			signature(subject, search), signature(subject, search, named("json_scope", schema.String.Type())),
		}))
}

var builtinNames = sync.OnceValue(func() []string { return must(builtins().FunctionNames()) })

// onlyInBigQuery reports whether a name is one of BigQuery's functions that the analyzer lacks.
func onlyInBigQuery(name string) bool {
	name = strings.ToLower(name)
	prefixes := []string{"ml.", "ai.", "obj.", "dlp_", "st_", "kll_quantiles.", "keys.", "bq.", "bqutil."}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.Contains([]string{
			"search", "text_analyze", "bag_of_words", "tf_idf", "appends", "changes", "gap_fill", "range_sessionize",
			"vector_search", "external_query", "external_object_transform",
		}, name)
}

const bigQueryGroup = "BigQuery"

// lackedFeature names the part of BigQuery's dialect that a refusal of the analyzer is about, or returns "".
func lackedFeature(refusal, sql string) string {
	object, _, isObject := strings.Cut(refusal, " is not a supported ")
	object = strings.ToUpper(object)
	switch {
	case isObject && slices.Contains([]string{
		"PROJECT", "ORGANIZATION", "BI_CAPACITY", "CAPACITY", "RESERVATION", "ASSIGNMENT", "REPLICA", "DATA_POLICY",
	}, object):
		return "statements about " + object
	case strings.HasPrefix(refusal, "WITH CONNECTION clause is unsupported"):
		return "WITH CONNECTION"
	case strings.HasPrefix(refusal, "CREATE MATERIALIZED VIEW AS REPLICA OF"):
		return "replicas of materialized views"
	case refusal == "Unexpected keyword WITH": // with no "Syntax error" before it
		return "SELECT WITH, as for differential privacy"
	case strings.HasSuffix(refusal, "keyword MATCH") && strings.Contains(strings.ToUpper(sql), "GRAPH_TABLE"):
		return "property graphs"
	}
	return ""
}

func newFunction(
	name string, mode gs.FunctionEnums_Mode, result *gs.FunctionArgumentType, args ...*gs.FunctionArgumentType,
) *gs.Function {
	return newGroupedFunction(name, bigQueryGroup, mode, result, args)
}

func newGroupedFunction(
	name, group string, mode gs.FunctionEnums_Mode, result *gs.FunctionArgumentType, args []*gs.FunctionArgumentType,
) *gs.Function {
	signatures := []*gs.FunctionSignature{must(gs.NewFunctionSignature3(result, args, 0))}
	return must(gs.NewFunction2([]string{name}, group, mode, signatures))
}

const unknownOccurrences = -1

func fixed(t schema.Type) *gs.FunctionArgumentType {
	return must(gs.NewFunctionArgumentType3(engineType(t), unknownOccurrences))
}

func fixedWith(t schema.Type, options *gs.FunctionArgumentTypeOptions) *gs.FunctionArgumentType {
	return must(gs.NewFunctionArgumentType(engineType(t), options, unknownOccurrences))
}

func templated(kind gs.SignatureArgumentKind) *gs.FunctionArgumentType {
	return must(gs.NewFunctionArgumentType4(kind, unknownOccurrences))
}
