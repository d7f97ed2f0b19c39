//! usage: faucet-client URL REQUEST
//! Makes one call, given as JSON, through faucet's own state store. Prints {"ok": result} or {"error": message}.

use faucet_core::check::CheckContext;
use faucet_core::idempotency::{unwrap_state, wrap_state};
use faucet_core::state::StateStore;
use faucet_core::state_version::{resolve_with, StateCodec, VersionedStateStore};
use faucet_core::FaucetError;
use faucet_state_postgres::PostgresStateStore;
use serde_json::{from_value, json, Value};
use std::sync::Arc;

async fn call(url: &str, request: &Value) -> Result<Value, FaucetError> {
    let table = Arc::new(PostgresStateStore::connect(url).await?);
    let key = request["key"].as_str().unwrap_or_default();
    let owner = request["owner"].as_str();
    let codec = StateCodec {
        owner: owner.unwrap_or_default().into(),
        schema: from_value(request["schema"].clone()).unwrap_or(0),
        legacy: owner.is_none(),
    };
    // A pipeline writes its position through this layer, which adds the envelope.
    let store = VersionedStateStore::new(table.clone(), key, codec.clone());
    let data = match request["seq"].as_u64() {
        Some(seq) => wrap_state(Some(&request["data"]), seq),
        None => request["data"].clone(),
    };

    Ok(match request["call"].as_str().expect("the name of a call") {
        "ensure_table" => json!(table.ensure_table().await?),
        "check" => json!(store.check(&CheckContext::default()).await?),
        "get" => json!(store.get(key).await?),
        "put" => json!(store.put(key, &data).await?),
        "delete" => json!(store.delete(key).await?),
        "compare_and_put" => json!(store.compare_and_put(key, request.get("expected"), &data).await?),
        "put_batch" => {
            let entries: Vec<(String, Value)> = from_value(request["entries"].clone())?;
            json!(store.put_batch(&entries).await?)
        }
        "resolve" => {
            let stored = store.get(key).await?.expect("a stored value");
            let migrate = |_, old| Ok(json!({ "migrated": old }));
            let state = resolve_with(key, &stored, &codec.owner, codec.schema, migrate)?;
            json!({
                "data": state.data,
                "migrated_from": state.migrated_from,
                "legacy": state.legacy,
                "exactly_once": unwrap_state(&state.data),
            })
        }
        other => panic!("unknown call {other}"),
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, url, request] = &arguments[..] else {
        panic!("usage: faucet-client URL REQUEST")
    };
    let reply = match call(url, &serde_json::from_str(request).expect("a request in JSON")).await {
        Ok(result) => json!({ "ok": result }),
        Err(error) => json!({ "error": error.to_string() }),
    };
    println!("{reply}");
}
