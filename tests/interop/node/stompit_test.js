// Run by ../test_node.py, which sets STOMP_PORT.
const assert = require('node:assert/strict');
const { on } = require('node:events');
const { test } = require('node:test');
const { promisify } = require('node:util');
const { buffer } = require('node:stream/consumers');
const stompit = require('stompit');

async function connect(context) {
  const client = await promisify(stompit.connect)({
    host: '127.0.0.1',
    port: Number(process.env.STOMP_PORT),
    connectHeaders: { host: '/', 'heart-beat': '10000,10000' },
  });
  context.after(() => promisify(client.disconnect).call(client));
  return client;
}

const send = (sender, headers, body) => new Promise((onReceipt) => sender.send(headers, { onReceipt }).end(body));

// Returns a function that waits for the next message and reads its body.
function subscribe(client, headers) {
  client.subscribe(headers, (error, message) => error || client.emit(headers.destination, message));
  const messages = on(client, headers.destination);
  return async () => {
    const [message] = (await messages.next()).value;
    return Object.assign(message, { body: await buffer(message) });
  };
}

test('text, bytes and headers survive', async (context) => {
  const client = await connect(context);
  const destination = '/queue/node.bodies';
  const bytes = Buffer.from([0, 255, 10, 0]);
  await send(client, { destination, note: 'a:b\n北京' }, 'héllo 🐦');
  await send(client, { destination, 'content-length': bytes.length }, bytes);
  const take = subscribe(client, { destination });
  const text = await take();
  assert.deepEqual([text.body.toString(), text.headers.note], ['héllo 🐦', 'a:b\n北京']);
  assert.deepEqual((await take()).body, bytes);
});

test('a refused message comes again, and an acknowledged one makes room', async (context) => {
  const client = await connect(context);
  const destination = '/queue/node.acks';
  const take = subscribe(client, { destination, ack: 'client-individual', 'activemq.prefetchSize': 1 });
  await send(client, { destination }, 'first');
  client.nack(await take());
  const again = await take();
  assert.equal(again.headers.redelivered, 'true');
  await send(client, { destination }, 'second');
  client.ack(again);
  assert.equal((await take()).body.toString(), 'second');
});

test('only a committed transaction is delivered', async (context) => {
  const client = await connect(context);
  const destination = '/queue/node.transactions';
  for (const ending of ['abort', 'commit']) {
    const transaction = client.begin();
    await send(transaction, { destination }, ending);
    transaction[ending]();
  }
  assert.equal((await subscribe(client, { destination })()).body.toString(), 'commit');
});

test('a handler replies', async (context) => {
  const client = await connect(context);
  const take = subscribe(client, { destination: '/temp-queue/replies' });
  await send(client, { destination: '/queue/ask', 'reply-to': '/temp-queue/replies' }, 'ping');
  assert.equal((await take()).body.toString(), 'ping');
});
