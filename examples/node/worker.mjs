// Loads a file of "id<TAB>body" lines into the table events, each line exactly once.
//
// usage: node worker.mjs KEY HOLDER FILE
// PGHOST and the like name the database. Exits 0 when done, 3 when another worker took over, else 1.

import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const LEASE_SECONDS = Number(process.env.LEASE_SECONDS ?? 30);
const LEASE = `${LEASE_SECONDS}s`;
const BATCH_SIZE = 100;

const FENCED = "KP001";
const LEASE_ENDED = "KP009"; // by a crash, a failover or a restore
// SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the cursor can cure.
const RETRYABLE = ["KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "25P04", "40", "53", "55P03", "57"];

// Replace this with your source. It must give the same events each time, by ascending id.
// Ids are BigInts: a Number rounds above 2^53.
async function* readBatches(path, after) {
  const file = await open(path);
  try {
    let events = [];
    let previous = 0n;
    for await (const line of file.readLines()) {
      const [, digits, body] = /^(\d+)\t(.*)$/s.exec(line) ?? [];
      if (!digits) throw new Error(`the line after id ${previous} is not "id<TAB>body"`);
      const id = BigInt(digits);
      if (id <= previous) throw new Error(`ids must ascend, but ${id} follows ${previous}`);
      previous = id;
      if (id > after) events.push({ id, body });
      if (events.length === BATCH_SIZE) {
        yield events;
        events = [];
      }
    }
    if (events.length > 0) yield events;
  } finally {
    await file.close();
  }
}

// Replace this with your writes. They must use this query function, and must not commit.
async function writeEvents(query, events) {
  await query(
    "INSERT INTO events (id, body) SELECT * FROM unnest($1::numeric[], $2::text[])",
    events.map((event) => event.id),
    events.map((event) => event.body),
  );
}

// Runs work(query) on a new connection. Closing it rolls back whatever is still open.
async function withConnection(work) {
  const client = new pg.Client({ connectionTimeoutMillis: 10_000, query_timeout: LEASE_SECONDS * 1000 + 60_000 });
  // Without a listener, a connection that breaks between queries ends the process. The next query reports it.
  client.on("error", () => {});
  const rethrow = (error) => {
    // A value that cannot be sent, such as a BigInt inside JSON, would fail on every retry.
    if (error instanceof TypeError) throw error;
    // node-postgres gives no SQLSTATE for a connection that failed or broke.
    throw Object.assign(error, { sqlstate: error instanceof pg.DatabaseError ? error.code : "08006" });
  };
  try {
    await client.connect().catch(rethrow);
    return await work(async (text, ...values) => (await client.query(text, values).catch(rethrow)).rows);
  } finally {
    await client.end();
  }
}

class Worker {
  token = null; // a string, as node-postgres returns every numeric
  failures = 0;

  constructor(key, holder, path) {
    Object.assign(this, { key, holder, path });
  }

  async run() {
    for (;;) {
      try {
        await withConnection(async (query) => {
          // The token outlives a connection. Acquiring again without cause would hide a takeover.
          if (this.token === null) {
            this.token = await this.acquire(query);
            this.heartbeat(this.token);
          }
          await this.load(query);
          await query("SELECT ckpt.lease_release($1, $2)", this.key, this.token);
        });
        return 0;
      } catch (error) {
        const state = error.sqlstate;
        if (!state) throw error;
        if (state === LEASE_ENDED) {
          console.error(`acquiring again after ${state}: ${error.message}`);
          this.token = null;
          continue;
        }
        if (!RETRYABLE.some((prefix) => state.startsWith(prefix))) {
          console.error(`stopping after ${state}: ${error.message}`, error.detail ?? "", error.hint ?? "");
          return state === FENCED ? 3 : 1;
        }
        console.error(`retrying after ${state}: ${error.message}`);
        this.failures = Math.min(this.failures + 1, 7);
        await sleep(Math.random() * 50 * 2 ** this.failures);
      }
    }
  }

  async acquire(query) {
    for (;;) {
      const sql = "SELECT ckpt.lease_acquire($1, $2, $3, timeout => $3) AS token";
      const [{ token }] = await query(sql, this.key, this.holder, LEASE);
      if (token !== null) return token;
      console.error(`waiting for the lease on ${this.key}`);
      await sleep(1000);
    }
  }

  // Keeps the lease, on a connection of its own. A missed beat risks a takeover, never the data.
  async heartbeat(token) {
    for (;;) {
      await sleep((LEASE_SECONDS * 1000) / 3);
      try {
        await withConnection((query) => query("SELECT ckpt.lease_renew($1, $2, $3)", this.key, token, LEASE));
      } catch (error) {
        console.error(`heartbeat failed with ${error.sqlstate}: ${error.message}`);
        if ([FENCED, LEASE_ENDED].includes(error.sqlstate)) return;
      }
    }
  }

  async load(query) {
    // Only the cursor knows whether a COMMIT that got no reply has landed.
    const [cursor] = await query("SELECT checkpoint_id FROM ckpt.cursor_get($1)", this.key);
    let position = BigInt(cursor?.checkpoint_id ?? 0);
    for await (const events of readBatches(this.path, position)) {
      const lastId = events.at(-1).id;
      await query("BEGIN");
      // If this process freezes in the transaction, the server ends it and a takeover can go on.
      await query("SELECT set_config('idle_in_transaction_session_timeout', $1, true)", LEASE);
      const sql = "SELECT ckpt.cursor_advance($1, $2, $3, $4, timeout => $5)";
      await query(sql, this.key, position, lastId, this.token, LEASE);
      await writeEvents(query, events);
      await query("COMMIT");
      position = lastId;
      this.failures = 0;
    }
  }
}

if (process.argv.length !== 5) {
  console.error("usage: node worker.mjs KEY HOLDER FILE");
  process.exit(1);
}
process.exit(await new Worker(...process.argv.slice(2)).run());
