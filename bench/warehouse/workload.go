package main

// statement is one job in two spellings: GoogleSQL for the local warehouse, and what one would write for
// DuckDB by hand. Each ends in a query of one number, on which the two must agree.
type statement struct {
	name, googleSQL, duckSQL string
}

// setup makes the events of $days days, $perDay on each, in order of time. Every tenth repeats an event id.
var setup = statement{"setup", `
CREATE SCHEMA b;
CREATE TABLE b.events PARTITION BY day AS
SELECT DATE '2020-01-01' + d AS day,
  TIMESTAMP_MICROS(1577836800000000 + d * 86400000000 + DIV(i * 86400000000, $perDay)) AS ts,
  d * $perDay + i - IF(MOD(i, 10) = 9, 1, 0) AS event_id,
  MOD(DIV(i, 5) * 7919 + d * 104729, 500000) AS user_id,
  ['page_view', 'page_view', 'scroll', 'purchase'][OFFSET(MOD(i, 4))] AS name,
  MOD(i * 31, 5000) AS amount,
  [STRUCT('page' AS key, STRUCT(CONCAT('/docs/', CAST(MOD(i, 1000) AS STRING)) AS string_value,
    CAST(NULL AS INT64) AS int_value) AS value),
   ('session', (NULL, DIV(i, 5))), ('engaged', (NULL, MOD(i, 2)))] AS params,
  CONCAT('{"plan":"p', CAST(MOD(i, 7) AS STRING), '","cart":{"items":', CAST(MOD(i, 9) AS STRING), '}}') AS payload
FROM (SELECT DIV(n, $perDay) AS d, MOD(n, $perDay) AS i
  FROM (SELECT block * 1000 + k AS n FROM UNNEST(GENERATE_ARRAY(0, DIV($days * $perDay, 1000) - 1)) block,
    UNNEST(GENERATE_ARRAY(0, 999)) k));
CREATE TABLE b.users AS SELECT id, CONCAT('c', CAST(MOD(id, 40) AS STRING)) AS country
FROM UNNEST(GENERATE_ARRAY(0, 499999)) id;
CREATE TABLE b.facts PARTITION BY day AS SELECT day, ts, event_id, user_id, name, amount FROM b.events;
CREATE TABLE b.user_days PARTITION BY day AS SELECT day, user_id, SUM(amount) AS amount FROM b.events GROUP BY 1, 2;
SELECT SUM(user_id) FROM b.events`, `
CREATE TABLE events AS
SELECT DATE '2020-01-01' + d::INTEGER AS day,
  make_timestamp(1577836800000000 + d * 86400000000 + i * 86400000000 // $perDay) AS ts,
  d * $perDay + i - if(i % 10 = 9, 1, 0) AS event_id,
  (i // 5 * 7919 + d * 104729) % 500000 AS user_id,
  ['page_view', 'page_view', 'scroll', 'purchase'][i % 4 + 1] AS name,
  i * 31 % 5000 AS amount,
  [{key: 'page', value: {string_value: '/docs/' || i % 1000, int_value: NULL::BIGINT}},
   {key: 'session', value: {string_value: NULL, int_value: i // 5}},
     {key: 'engaged', value: {string_value: NULL, int_value: i % 2}}] AS params,
  '{"plan":"p' || i % 7 || '","cart":{"items":' || i % 9 || '}}' AS payload
FROM (SELECT n // $perDay AS d, n % $perDay AS i FROM range($days * $perDay) t(n));
CREATE TABLE users AS SELECT id, 'c' || id % 40 AS country FROM range(500000) t(id);
CREATE TABLE facts AS SELECT day, ts, event_id, user_id, name, amount FROM events;
CREATE TABLE user_days AS SELECT day, user_id, sum(amount)::BIGINT AS amount FROM events GROUP BY 1, 2;
SELECT sum(user_id)::BIGINT FROM events`}

var statements = []statement{
	{"GA4 parameters", `
SELECT SUM(views * LENGTH(page) + engaged) FROM (
  SELECT (SELECT value.string_value FROM UNNEST(params) WHERE key = 'page') AS page, COUNT(*) AS views,
    SUM((SELECT value.int_value FROM UNNEST(params) WHERE key = 'engaged')) AS engaged
  FROM b.events WHERE name = 'page_view' GROUP BY page)`, `
SELECT sum(views * length(page) + engaged)::BIGINT FROM (
  SELECT list_filter(params, lambda p: p.key = 'page')[1].value.string_value AS page, count(*) AS views,
    sum(list_filter(params, lambda p: p.key = 'engaged')[1].value.int_value) AS engaged
  FROM events WHERE name = 'page_view' GROUP BY page)`},

	{"flatten arrays", `
SELECT SUM(n + total) FROM (SELECT day, p.key, COUNT(*) AS n, IFNULL(SUM(p.value.int_value), 0) AS total
FROM b.events, UNNEST(params) p GROUP BY 1, 2)`, `
SELECT sum(n + total)::BIGINT FROM (
  SELECT day, p.key, count(*) AS n, coalesce(sum(p.value.int_value), 0) AS total
  FROM (SELECT day, unnest(params) AS p FROM events) GROUP BY 1, 2)`},

	{"sessions", `
SELECT COUNTIF(gap IS NULL OR gap >= 30) FROM (
  SELECT TIMESTAMP_DIFF(ts, LAG(ts) OVER (PARTITION BY user_id ORDER BY ts), MINUTE) AS gap FROM b.events)`, `
SELECT count(*) FILTER (gap IS NULL OR gap >= 30) FROM (
  SELECT date_sub('minute', lag(ts) OVER (PARTITION BY user_id ORDER BY ts), ts) AS gap FROM events)`},

	{"daily rollup in a zone", `
CREATE OR REPLACE TABLE b.daily PARTITION BY local_day AS
SELECT DATE(ts, 'Asia/Tokyo') AS local_day, name, COUNT(DISTINCT user_id) AS users, SUM(amount) AS amount FROM b.events
GROUP BY 1, 2;
SELECT SUM(users + amount) FROM b.daily`, `
CREATE OR REPLACE TABLE daily AS
SELECT (ts + INTERVAL 9 HOUR)::DATE AS local_day, name, count(DISTINCT user_id) AS users, sum(amount) AS amount
FROM events GROUP BY 1, 2;
SELECT sum(users + amount)::BIGINT FROM daily`},

	{"join and ROLLUP", `
SELECT SUM(amount) + COUNT(*) FROM (
  SELECT country, DATE_TRUNC(day, MONTH) AS month, SUM(amount) AS amount FROM b.events JOIN b.users ON user_id = id
  GROUP BY ROLLUP(country, month))`, `
SELECT (sum(amount) + count(*))::BIGINT FROM (
  SELECT country, date_trunc('month', day) AS month, sum(amount) AS amount FROM events JOIN users ON user_id = id
  GROUP BY ROLLUP(country, month))`},

	{"deduplicate into a table", `
CREATE OR REPLACE TABLE b.distinct_events PARTITION BY day AS
SELECT day, ts, event_id, amount FROM b.events QUALIFY ROW_NUMBER() OVER (PARTITION BY event_id ORDER BY ts DESC) = 1;
SELECT SUM(amount) FROM b.distinct_events`, `
CREATE OR REPLACE TABLE distinct_events AS
SELECT day, ts, event_id, amount FROM events QUALIFY row_number() OVER (PARTITION BY event_id ORDER BY ts DESC) = 1;
SELECT sum(amount)::BIGINT FROM distinct_events`},

	{"latest row per user", `
SELECT SUM(latest.amount + LENGTH(latest.name)) FROM (
  SELECT ARRAY_AGG(STRUCT(name, amount) ORDER BY ts DESC LIMIT 1)[OFFSET(0)] AS latest FROM b.events
  GROUP BY user_id)`, `
SELECT sum(latest.amount + length(latest.name))::BIGINT
FROM (SELECT arg_max({name: name, amount: amount}, ts) AS latest FROM events GROUP BY user_id)`},

	{"JSON", `
SELECT SUM(items * LENGTH(plan)) FROM (
  SELECT JSON_VALUE(payload, '$.plan') AS plan, SUM(CAST(JSON_VALUE(payload, '$.cart.items') AS INT64)) AS items
  FROM b.events GROUP BY plan)`, `
SELECT sum(items * length(plan))::BIGINT FROM (
  SELECT payload->>'$.plan' AS plan, sum((payload->>'$.cart.items')::BIGINT) AS items FROM events GROUP BY plan)`},

	{"MERGE", `
MERGE b.user_days t USING (SELECT day, user_id, SUM(amount) + 1 AS amount FROM b.events WHERE day >= $recent
GROUP BY 1, 2) s
ON t.day = s.day AND t.user_id = s.user_id AND t.day >= $recent
WHEN MATCHED THEN UPDATE SET amount = s.amount WHEN NOT MATCHED THEN INSERT ROW;
SELECT SUM(amount) FROM b.user_days`, `
MERGE INTO user_days t USING (SELECT day, user_id, sum(amount) + 1 AS amount FROM events WHERE day >= $recent
GROUP BY 1, 2) s
ON t.day = s.day AND t.user_id = s.user_id AND t.day >= $recent
WHEN MATCHED THEN UPDATE SET amount = s.amount WHEN NOT MATCHED THEN INSERT;
SELECT sum(amount)::BIGINT FROM user_days`},

	replaceRecent,
}

var replaceRecent = statement{"DELETE and INSERT", `
BEGIN TRANSACTION;
DELETE b.facts WHERE day >= $recent;
INSERT b.facts SELECT day, ts, event_id, user_id, name, amount FROM b.events WHERE day >= $recent;
COMMIT TRANSACTION;
SELECT SUM(amount) FROM b.facts WHERE day >= $recent`, `
BEGIN;
DELETE FROM facts WHERE day >= $recent;
INSERT INTO facts SELECT day, ts, event_id, user_id, name, amount FROM events WHERE day >= $recent;
COMMIT;
SELECT sum(amount)::BIGINT FROM facts WHERE day >= $recent`}
