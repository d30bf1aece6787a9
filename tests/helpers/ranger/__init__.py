"""Builds Ranger's policies, by hand or at random."""

import itertools
import json
import zipfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from devtools.toolchain import jars

HERE = Path(__file__).parent
LEVELS = ["database", "table", "column"]
ITEM_LISTS = ["policyItems", "allowExceptions", "denyPolicyItems", "denyExceptions"]
_numbers = itertools.count(1)


def engine_jars():
    return jars("ranger", HERE / "pom.xml")


@cache
def service_definition():
    with zipfile.ZipFile(next(engine_jars().glob("ranger-plugins-common*"))) as jar:
        return json.loads(jar.read("service-defs/ranger-servicedef-hive.json"))


def item(*accesses, **more):
    return {"accesses": [{"type": access, "isAllowed": True} for access in accesses], **more}


def policy(path, **more):
    """The path is such as `shop/orders/id,card`."""
    number = next(_numbers)
    resources = {level: {"values": values.split(",")} for level, values in zip(LEVELS, path.split("/"), strict=False)}
    return {"id": number, "name": f"policy {number}", "service": "lake", "version": 1, "resources": resources, **more}


def allow(path, *accesses, users=("{USER}",), **more):
    return policy(path, policyItems=[item(*accesses, users=users)], **more)


def mask(path, kind, expression=None, users=("{USER}",), **more):
    info = {"dataMaskType": kind, "valueExpr": expression}
    return policy(path, policyType=1, dataMaskPolicyItems=[item("select", users=users, dataMaskInfo=info)], **more)


def row_filter(path, expression, users=("{USER}",)):
    items = [item("select", users=users, rowFilterInfo={"filterExpr": expression})]
    return policy(path, policyType=2, rowFilterPolicyItems=items)


class RandomPolicies:
    """The names are few, so that most requests meet several policies."""

    NAMES = ("ann", "bea", "ann_1", "shop", "show", "s")
    PATTERNS = (*NAMES, "SHOP", "*", "*", "*", "sho?", "s*", "*n*", "*_1", "?", "a*_?", "{USER}", "{USER}_*")
    USERS = ("ann", "bea", "Ann")
    GROUPS = ("staff", "guests")
    ROLES = ("r1", "r2", "r3")
    ACCESSES = ("select", "update", "create", "drop")
    MASKS = ("MASK", "MASK_HASH", "MASK_NONE", "MASK_NULL", "CUSTOM", "MASK_SHOW_LAST_4")
    NOON = datetime(2031, 4, 9, 12, tzinfo=UTC).timestamp()

    def __init__(self, chance):
        self.chance = chance

    def some(self, choices, most):
        return self.chance.sample(choices, self.chance.randint(0, most))

    def rarely(self, share=0.15):
        return self.chance.random() < share

    def resources(self, levels, is_exact):
        def level():
            if is_exact:
                return {"values": self.chance.sample([*self.NAMES[2:5], "SHOP"], 2)}
            values = self.chance.sample(self.PATTERNS, self.chance.randint(1, 3))
            return {"values": values, "isExcludes": self.rarely()}

        return {name: level() for name in levels}

    def item(self, accesses, **more):
        return {
            "accesses": [{"type": access, "isAllowed": not self.rarely(0.05)} for access in accesses],
            "users": self.some([*self.USERS, "{USER}", "{OWNER}"], 2),
            "groups": self.some([*self.GROUPS, "public"], 1),
            "roles": self.some(self.ROLES, 1),
            **more,
        }

    def period(self):
        start, end = sorted(self.chance.choices(range(8, 17), k=2))
        ends = {"startTime": f"2031/04/09 {start:02}:00:00", "endTime": f"2031/04/09 {end:02}:30:00"}
        zone = self.chance.choice(["UTC", "Europe/Oslo", "GMT-02:00"])
        return {"timeZone": zone, **{key: value for key, value in ends.items() if not self.rarely(0.3)}}

    def policy(self, number, may_deny):
        kind = self.chance.choice([0, 0, 0, 1, 2])
        levels = [LEVELS[: self.chance.choice([1, 2, 3, 3, 3])], LEVELS, LEVELS[:2]][kind]
        if kind == 0 and self.rarely(0.05):
            levels = ["database", "udf"]
        made = {"id": number, "name": f"{self.chance.randrange(100)} {number}", "service": "lake", "policyType": kind}
        made |= {"resources": self.resources(levels, kind > 0), "policyPriority": int(self.rarely(0.25))}
        made |= {"isEnabled": not self.rarely(0.05), "isAuditEnabled": not self.rarely()}
        if self.rarely():
            made["additionalResources"] = [self.resources(levels, kind > 0)]
        if self.rarely():
            made["validitySchedules"] = [self.period() for _ in range(self.chance.randint(1, 2))]
        count = range(self.chance.randint(1, 3))
        if kind == 0:
            made["isDenyAllElse"] = may_deny and self.rarely(0.05)
            for name, share in zip(ITEM_LISTS, [0.9, 0.3, 0.3 * may_deny, 0.3], strict=True):
                made[name] = [self.item(self.some([*self.ACCESSES, "all"], 3)) for _ in count if self.rarely(share)]
        elif kind == 1:
            infos = [{"dataMaskType": self.chance.choice(self.MASKS), "valueExpr": f"{number}.{at}"} for at in count]
            made["dataMaskPolicyItems"] = [self.item(["select"], dataMaskInfo=info) for info in infos]
        else:
            infos = [{"filterExpr": "" if self.rarely() else f"{number}.{at}"} for at in count]
            made["rowFilterPolicyItems"] = [self.item(["select"], rowFilterInfo=info) for info in infos]
        return made

    def case(self, requests):
        """Whether any access is allowed is not asked beside denials, where Ranger's answer depends on its order."""
        may_deny = not self.rarely(0.3)
        accesses = [*self.ACCESSES, "mask", "filter", *([] if may_deny else ["_any"] * 2)]
        return self.download(may_deny), [self.request(self.chance.choice(accesses)) for _ in range(requests)]

    def download(self, may_deny):
        def members(names, most):
            return [{"name": name} for name in self.some(names, min(most, len(names)))]

        roles = [
            {"name": name, "users": members(self.USERS, 1), "groups": members(self.GROUPS, 1)}
            | {"roles": members(self.ROLES[:at], 1)}
            for at, name in enumerate(self.ROLES)
        ]
        policies = [self.policy(number, may_deny) for number in range(1, self.chance.randint(2, 14))]
        return {"serviceName": "lake", "policies": policies, "serviceDef": service_definition(), "rangerRoles": roles}

    def request(self, access):
        depth = {"mask": 3, "filter": 2}.get(access, self.chance.randint(1, 3))
        return {
            "user": self.chance.choice(self.USERS),
            "groups": self.some(self.GROUPS, 2),
            "owner": self.chance.choice(self.USERS),
            "path": self.chance.choices(self.NAMES[2:5] if access in ("mask", "filter") else self.NAMES, k=depth),
            "access": access,
            "time": 1000 * int(self.NOON + 1800 * self.chance.randint(-8, 8)) + self.chance.randint(-1, 1),
        }
