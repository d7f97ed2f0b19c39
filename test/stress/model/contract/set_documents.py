"""Valid checkpoint sets and verifications, with only the fields that the catalog acts on left open."""

from dataclasses import dataclass

RETAINED = {"walRetained": True, "persistentVolumeRetained": True}


@dataclass(frozen=True)
class CheckpointSet:
    name: str
    generation: int
    created_millis: int
    token: int
    checkpoints: tuple[str, ...]  # the controller's, then the stores'

    def document(self):
        shared = {
            "schemaVersion": 1,
            "checkpointSetId": self.name,
            "generation": self.generation,
            "barrierId": "barrier",
            "createdAtUnixMillis": self.created_millis,
        }
        controller, *stores = (
            {"artifact": shared | {"checkpointId": name, "lengthBytes": 1, "sha256": "0f" * 32, "uri": name}}
            for name in self.checkpoints
        )
        store = RETAINED | {
            "backend": "local",
            "offsets": {f"{name}Offset": 0 for name in ("appended", "durable", "consumeQueue", "index")},
            "storageIdentity": {"volumeId": "volume", "walGeneration": 1},
        }
        raft = {"snapshotId": "raft", "lastAppliedIndex": 1, "lastAppliedTerm": 1, "voterIds": [1]}
        return shared | {
            "releaseId": "release",
            "policyVersion": 1,
            "fencingToken": self.token,
            "controller": controller | raft,
            "stores": [each | store | {"memberId": f"broker-{n}"} for n, each in enumerate(stores)],
        }


@dataclass(frozen=True)
class Verification:
    checkpoint: str
    generation: int
    millis: int

    def document(self):
        checks = {f"{name}Verified": True for name in ("checksum", "offsets", "storageIdentity")}
        which = {"checkpointId": self.checkpoint, "generation": self.generation}
        return RETAINED | checks | which | {"verifiedAtUnixMillis": self.millis}
