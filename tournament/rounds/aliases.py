"""Aliases for an anonymous site: they can't be guessed from names, and they never change."""

import hmac
import itertools
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tournament.rounds.records import read_record, write_record

_ADJECTIVES = (
    "agile arctic breezy brisk candid cosmic daring dusky eager electric fearless frosty gallant "
    "gentle hidden humble jaunty keen lively lunar mellow mighty nimble orbital patient plucky "
    "polar quiet radiant roving serene solar steady tidal upbeat velvet vivid wily witty zesty"
)
_ANIMALS = (
    "albatross alpaca axolotl bison capybara caribou cheetah condor cricket dolphin dugong egret "
    "ferret firefly gazelle gecko gibbon ibex iguana jackal kestrel koala lemur lynx manatee "
    "marmot meerkat narwhal ocelot octopus osprey otter pangolin pelican puffin quokka tapir "
    "toucan walrus wombat"
)


@dataclass(frozen=True)
class AliasRegistry:
    key: str = field(default_factory=lambda: secrets.token_hex(32))
    # Persisted, so that a new entrant whose hash collides can't take an existing alias.
    aliases: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> AliasRegistry:
        """Read the registry at `path`, or return an empty one with a new key if there is none."""
        return read_record(path, AliasRegistry) if path.exists() else AliasRegistry()

    def save(self, path: Path) -> None:
        write_record(path, asdict(self))

    def with_names(self, names: Iterable[str]) -> AliasRegistry:
        """Return a copy that also has a unique alias for each of `names`."""
        aliases = dict(self.aliases)
        used_aliases = set(aliases.values())
        for name in sorted(set(names) - set(aliases)):
            candidates = (self._derive_alias(name, attempt) for attempt in itertools.count())
            aliases[name] = next(alias for alias in candidates if alias not in used_aliases)
            used_aliases.add(aliases[name])
        return AliasRegistry(self.key, aliases)

    def _derive_alias(self, name: str, attempt: int) -> str:
        """Return an adjective-animal-number alias from the HMAC of `attempt` and `name`."""
        message = f"{attempt} {name}".encode(errors="surrogatepass")
        digest_value = int.from_bytes(hmac.digest(self.key.encode(), message, "sha256"))
        parts = []
        for choices in (_ADJECTIVES.split(), _ANIMALS.split(), range(10, 100)):
            digest_value, index = divmod(digest_value, len(choices))
            parts.append(str(choices[index]))
        return "-".join(parts)
