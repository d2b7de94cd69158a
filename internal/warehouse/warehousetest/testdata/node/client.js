// Creates, loads, queries and patches through Google's Node.js client: node client.js http://HOST:PORT
const assert = require('node:assert/strict');
const {Readable} = require('node:stream');
const {BigQuery} = require('@google-cloud/bigquery');
const {OAuth2Client} = require('google-auth-library');

// Without a token and a project, the client would search for credentials.
const authClient = new OAuth2Client();
authClient.setCredentials({access_token: 'unused'});
const bigquery = new BigQuery({projectId: 'demo', apiEndpoint: process.argv[2], authClient});

const load = (table, text, options) => new Promise((resolve, reject) =>
  Readable.from([text]).pipe(table.createWriteStream(options)).on('error', reject).on('complete', resolve));

async function main() {
  const [dataset] = await bigquery.createDataset('shop');
  const [table] = await dataset.createTable('sales', {
    schema: [{name: 'id', type: 'INTEGER', mode: 'REQUIRED'}, {name: 'sold', type: 'TIMESTAMP'}, {name: 'item', type: 'STRING'}],
    timePartitioning: {field: 'sold'},
    expirationTime: Date.UTC(2100, 0),
  });

  // The values of a CSV file go by position, whatever its header says.
  await load(table, 'item,id,sold\n1,2024-01-02 03:04:05.678,tea\n', {sourceFormat: 'CSV', skipLeadingRows: 1});
  await load(table, '\ufeff2;;""\n', {sourceFormat: 'CSV', fieldDelimiter: ';'});
  await load(table, '{"id": 3}\n', {sourceFormat: 'NEWLINE_DELIMITED_JSON'});
  await table.insert([{id: 4, item: '茶'}]);
  await assert.rejects(table.insert([{item: 'no id'}]), {name: 'PartialFailureError'});

  const [rows] = await bigquery.query({query: 'SELECT * FROM shop.sales WHERE id IN UNNEST(@ids) ORDER BY id', params: {ids: [1, 2, 3, 4]}});
  assert.deepEqual(rows.map(row => [row.id, row.sold?.value, row.item]),
    [[1, '2024-01-02T03:04:05.678Z', 'tea'], [2, undefined, ''], [3, undefined, null], [4, undefined, '茶']]);
  const [typed] = await bigquery.query({
    query: 'SELECT @none IS NULL AS none, @pair.ok AS ok, @day + 1 AS day',
    params: {none: null, pair: {ok: true}, day: bigquery.date('2024-02-28')},
    types: {none: 'STRING'},
  });
  assert.deepEqual(typed.map(row => [row.none, row.ok, row.day.value]), [[true, true, '2024-02-29']]);
  const [job] = await dataset.createQueryJob('SELECT n FROM UNNEST(GENERATE_ARRAY(1, 5)) n ORDER BY n');
  const [page, next] = await job.getQueryResults({maxResults: 3, autoPaginate: false});
  const [rest] = await job.getQueryResults(next);
  assert.deepEqual([page, rest].map(part => part.map(row => row.n)), [[1, 2, 3], [4, 5]]);
  await assert.rejects(bigquery.query('SELECT nope'), {code: 400, message: 'Unrecognized name: nope at [1:8]'});

  const [before] = await table.getMetadata();
  const [after] = await table.setMetadata({description: 'sold', schema: [...before.schema.fields, {name: 'tags', type: 'STRING', mode: 'REPEATED'}]});
  assert.equal(after.description, 'sold');
  const [listed] = await table.getRows({selectedFields: 'id,tags', maxResults: 1, autoPaginate: false});
  assert.deepEqual(listed, [{id: 1, tags: []}]);
  await dataset.delete({force: true});
  assert.deepEqual(await dataset.exists(), [false]);
}

main().then(() => console.log('passed'));
