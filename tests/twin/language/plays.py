"""Random projects of plays and roles, whose tasks do nothing but show where each host is and what it sees."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any

from .values import yaml

Task = dict[str, Any]

HOSTS = ["h1", "h2", "h3"]
ROLES = ["ra", "rb", "rc"]
TAGS = ["red", "blue", "red", "blue", "always", "never"]
TOPICS = ["first", "second", "third", "topic"]
SEEN = [
    "{{ v | default('-') }} {{ w | default('-') }}",
    "{{ v | default('-') }} {{ w | default('-') }} {{ item | default('-') }} {{ outer | default('-') }}",
    "{{ v | default('-') }} {{ hostvars[inventory_hostname].v | default('-') }} {{ role_name | default('-') }}",
    "{{ w | default('-') }} {{ ansible_parent_role_names | default('-') }} {{ group_names }}",
    "{{ at | default('-') }} {{ ansible_loop.index | default('-') }} {{ ansible_loop_var | default('-') }}",
    "{{ ansible_facts.v | default('-') }} {{ ansible_check_mode }} {{ ansible_play_name }} {{ v | default('-') }}",
    "{{ ansible_failed_task.name | default('-') }} {{ ansible_failed_result.failed | default('-') }}",
    (
        "{{ last | default({}) | dict2items | selectattr('value', 'boolean') | items2dict | dictsort }}"
        " {{ last | default({}) | reject('eq', 'deprecations') | sort }}"
        " {{ last.attempts | default('-') }} {{ last.results | default([]) | length }}"
    ),
]
# What depends on other hosts, which only the linear strategy keeps in step.
SEEN_IN_STEP = [
    "{{ ansible_play_hosts }} {{ ansible_play_batch }}",
    "{{ hostvars | map('extract', hostvars) | map(attribute='v', default='-') }}",
]
NOT_FOR_INCLUDES = ["any_errors_fatal", "ignore_unreachable", "check_mode"]
OTHERS = ["true", "false", "v is defined", "last is defined and last is changed"]
# ssh gives up at once, and opens no socket.
UNREACHABLE = {"ansible_connection": "ssh", "ansible_ssh_common_args": "-o ProxyCommand=false"}


@dataclass(frozen=True)
class Place:
    """Where a list of tasks stands."""

    depth: int
    folder: str = ""
    # A role only uses those after it, so that nothing leads back to itself.
    roles: tuple[str, ...] = tuple(ROLES)
    is_handler: bool = False
    topics: tuple[str, ...] = tuple(TOPICS)


def write(items: list[Task], indent: str = "") -> str:
    """YAML with one line for each task."""
    lines = []
    for item in items:
        nested = [key for key in item if key in ("block", "rescue", "always", "handlers") or key.endswith("tasks")]
        nested = [key for key in nested if isinstance(item[key], list)]
        if not nested:
            lines.append(f"{indent}- {yaml(item)}\n")
            continue
        entries = [f"{key}: {yaml(value)}\n" for key, value in item.items() if key not in nested]
        entries += [f"{key}:\n{write(item[key], indent + '    ')}" for key in nested]
        lines.append(f"{indent}- " + f"{indent}  ".join(entries))
    return "".join(lines)


class Project:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.files: dict[str, str] = {}
        self.count = 0
        self.is_linear = random.random() < 0.8
        # Each project has a few features, and so has those often.
        features = "failure loop tags when until once delegate fatal meta vars notify role include unreachable limit rescue faults"
        self.features = {name for name in features.split() if random.random() < 0.45} | {"block"}
        if not self.is_linear:
            self.features -= {"once", "fatal", "limit", "delegate"}
        # An included role's handlers take their place when the last host includes it, which is a race.
        if not self.is_linear and "notify" in self.features:
            self.features.discard("role")
        # Ansible counts a host twice if it is unreachable in a task whose failure is shared.
        if self.features & {"once", "fatal"}:
            self.features.discard("unreachable")
        # Ansible loses hosts when a failure that is shared with them is rescued.
        if "rescue" in self.features:
            self.features = self.features - {"once", "fatal"} | {"failure"}

    def has(self, feature: str, chance: float) -> bool:
        return feature in self.features and self.random.random() < chance

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def variables(self, layer: str) -> dict[str, str]:
        name = self.random.choice("vvw")
        late = self.random.choice(["", "", "", "{{ item | default('') }}", "+{{ w | default('') }}" * (name == "v")])
        return {name: self.name(layer) + late}

    def condition(self) -> str:
        host = self.random.choice(HOSTS)
        if self.has("faults", 0.1):
            return f"inventory_hostname != '{host}' or {self.random.choice(['missing', '1', '1 / 0'])}"
        return self.random.choice([f"inventory_hostname == '{host}'", f"inventory_hostname != '{host}'"] * 3 + OTHERS)

    def inherited(self, delegates: bool = True, notifies: bool = True) -> Task:
        """Keywords that a task, a block or a role may have."""
        random = self.random
        options: list[tuple[str, float, str, object]] = [
            ("when", 0.25, "when", self.condition()),
            ("tags", 0.3, "tags", random.sample(TAGS, random.randint(1, 2))),
            ("vars", 0.25, "vars", self.variables("vars")),
            ("failure", 0.1, "ignore_errors", random.random() < 0.8),
            ("faults", 0.1, "check_mode", True),
            ("unreachable", 0.1, "ignore_unreachable", True),
            ("fatal", 0.15, "any_errors_fatal", random.random() < 0.8),
            ("once", 0.15, "run_once", True),
            (
                "delegate",
                0.15 * delegates,
                "delegate_to",
                random.choice([*HOSTS, "localhost", "{{ groups.pair | last }}"]),
            ),
            ("notify", 0.05 * delegates * notifies, "notify", [random.choice(TOPICS)]),
            ("delegate", 0.15 * delegates, "delegate_facts", True),
        ]
        return {keyword: value for feature, chance, keyword, value in options if self.has(feature, chance)}

    def loop(self, variable: str) -> Task:
        random = self.random
        items = random.choice(
            [[1, 2], [1, 2], [], ["{{ inventory_hostname }}"], [2, 2], [[1], 2], "{{ group_names }}", [2, 1]]
        )
        if self.has("faults", 0.3):
            items = "{{ missing if inventory_hostname == 'h2' else [1] }}"
        options = {"index_var": "at", "extended": True, "label": "L", "break_when": f"{variable} == 1"}
        control = {key: value for key, value in options.items() if random.random() < 0.15} | {"loop_var": variable}
        return {random.choice(["loop", "loop", "with_items"]): items, "loop_control": control}

    def action(self, place: Place) -> Task:
        random = self.random
        if self.has("failure", 0.22):
            fails = random.choice([self.condition(), self.condition(), "item | default(1) == 1"])
            forms: list[Task] = [
                {"assert": {"that": f"not ({fails})"}},
                {"debug": {"msg": "judged"}, "failed_when": fails},
                {"debug": {"msg": "{{ missing if " + fails + " else 'fine' }}"}},
                {"fail": {}, "failed_when": fails},
            ]
            return random.choice(forms)
        if self.has("unreachable", 0.08):
            return {"raw": "true", "vars": UNREACHABLE, "when": f"inventory_hostname == '{random.choice(HOSTS)}'"}
        if self.has("vars", 0.25):
            file = self.name("vars") + ".yml"
            self.files[f"{place.folder}vars/{file}"] = yaml(self.variables("included"))
            fact = {random.choice("vw"): self.name("fact") + "{{ inventory_hostname }}"}
            forms = [{"set_fact": fact}, {"set_fact": fact | {"cacheable": True}}, {"include_vars": file}]
            shared: list[Task] = [
                {"group_by": {"key": "late"}},
                {"add_host": {"name": "h2", **self.variables("added")}},
            ]
            return random.choice(forms + shared * self.is_linear)
        return {"debug": {"msg": random.choice(SEEN + SEEN_IN_STEP * self.is_linear)}}

    def plain(self, place: Place) -> Task:
        random = self.random
        task = {"name": self.name("t")} | self.inherited(notifies=not place.is_handler) | self.action(place)
        if self.has("loop", 0.25):
            task |= self.loop("item") | ({"when": "item != 1"} if random.random() < 0.2 else {})
        if random.random() < 0.3:
            task["register"] = "last"
        if self.has("until", 0.15):
            until = random.choice([{}, {"until": "last.attempts | default(0) > 1"}, {"until": self.condition()}])
            task |= {"register": "last", "retries": random.randint(0, 2), "delay": 0} | until
        if place.topics and self.has("notify", 0.45):
            task["notify"] = random.choices(place.topics, k=random.randint(1, 2))
            task["changed_when"] = random.choice([True, True, self.condition()])
        return task

    def meta(self, place: Place) -> Task:
        actions = ["end_host", "noop", "clear_facts"] + ["flush_handlers"] * 4 * (not place.is_handler)
        actions += ["end_play", "end_batch"] * self.is_linear
        actions += ["clear_host_errors"] * (self.is_linear and "unreachable" not in self.features)
        actions += ["end_role"] * 2 * (bool(place.folder) and not place.is_handler)
        action = self.random.choice(actions)
        is_conditional = action != "noop" and self.random.random() < (0.85 if action.startswith("end") else 0.3)
        return {"name": self.name("m"), "meta": action} | ({"when": self.condition()} if is_conditional else {})

    def inclusion(self, place: Place, kind: str) -> Task:
        random, is_dynamic = self.random, self.random.random() < 0.55
        if kind == "role":
            arguments: Task = {"name": random.choice(place.roles)}
            options = {"public": is_dynamic, "allow_duplicates": False, "tasks_from": "other"}
            options |= {"vars_from": "other", "defaults_from": "other"}
            arguments |= {key: value for key, value in options.items() if random.random() < 0.2}
        else:
            arguments = {"file": self.name("file") + ".yml"}
            self.files[f"{place.folder and place.folder + 'tasks/'}{arguments['file']}"] = write(self.tasks(place))
            if is_dynamic and random.random() < 0.3:
                other = self.name("file") + ".yml"
                self.files[f"{place.folder and place.folder + 'tasks/'}{other}"] = write(self.tasks(place, 1))
                arguments["file"] = f"{{{{ '{arguments['file']}' if {self.condition()} else '{other}' }}}}"
        task = {"name": self.name("i"), f"{'include' if is_dynamic else 'import'}_{kind}": arguments}
        task |= self.inherited(delegates=not is_dynamic)
        if is_dynamic:
            task = {key: value for key, value in task.items() if key not in NOT_FOR_INCLUDES}
            task |= {"register": "last"} if random.random() < 0.15 else {}
            task |= self.loop("outer") if self.has("loop", 0.3) else {}
            arguments |= {"apply": self.inherited()} if random.random() < 0.3 else {}
        return task

    def step(self, place: Place) -> Task:
        inner = replace(place, depth=place.depth - 1)
        if place.depth > 0 and self.has("block", 0.35 if "failure" in self.features else 0.12):
            # Ansible overlooks `max_fail_percentage` in a block that has one, and passes over it after `run_once`.
            has_always = not self.features & {"limit", "once"} and self.random.random() < 0.5
            sections = ["block"] + ["rescue"] * self.has("rescue", 0.7) + ["always"] * has_always
            return self.inherited() | {section: self.tasks(inner) for section in sections}
        if place.depth > 0 and self.has("include", 0.25):
            return self.inclusion(inner, "tasks")
        if place.roles and place.depth > 0 and self.has("role", 0.3):
            return self.inclusion(inner, "role")
        return self.meta(place) if self.has("meta", 0.15) else self.plain(place)

    def tasks(self, place: Place, most: int = 2) -> list[Task]:
        return [self.step(place) for _ in range(self.random.randint((most + 1) // 2, most))]

    def handlers(self, names: list[str], folder: str = "") -> list[Task]:
        handlers = []
        for name in names:
            # In Ansible, hosts fall out of step when a handler notifies an earlier one.
            later = ["third"] * (name != "third" and not folder) if self.is_linear else TOPICS
            place = Place(0, folder, (), is_handler=True, topics=tuple(later))
            handler = self.plain(place)
            if not folder and self.has("include", 0.2):
                handler = {"include_tasks": self.name("file") + ".yml"}
                self.files[handler["include_tasks"]] = write(self.tasks(place))
            elif self.has("meta", 0.1):
                handler = self.meta(place)
            listens = name == "third" or self.random.random() < 0.3
            handlers.append(handler | {"name": name} | ({"listen": "topic"} if listens else {}))
        return handlers

    def role_use(self, roles: list[str]) -> Task:
        parameters = self.variables("param") if self.has("vars", 0.3) else {}
        return {"role": self.random.choice(roles)} | self.inherited() | parameters

    def role(self, name: str) -> None:
        random, folder, later = self.random, f"roles/{name}/", ROLES[ROLES.index(name) + 1 :]
        place = Place(1, folder, tuple(later))
        self.files[folder + "tasks/main.yml"] = write(self.tasks(place))
        self.files[folder + "tasks/other.yml"] = write([self.plain(place)])
        for layer in ("defaults", "vars"):
            if self.has("vars", 0.5):
                self.files[f"{folder}{layer}/main.yml"] = yaml(self.variables(f"{name}_{layer}"))
            self.files[f"{folder}{layer}/other.yml"] = yaml(self.variables(f"{name}_other_{layer}"))
        if self.has("notify", 0.5):
            self.files[folder + "handlers/main.yml"] = write(self.handlers([random.choice([name, "second"])], folder))
        needs = [self.role_use(later) for _ in range(random.choice([0, 1, 1, 2]) * bool(later))]
        self.files[folder + "meta/main.yml"] = yaml({"dependencies": needs, "allow_duplicates": random.random() < 0.2})

    def play(self, size: int) -> Task:
        random = self.random
        play = {"name": self.name("p"), "hosts": random.choice(["all", "all", "all", "pair"]), "gather_facts": False}
        options: list[tuple[bool, str, object]] = [
            (not self.is_linear, "strategy", random.choice(["free", "host_pinned"])),
            (random.random() < 0.25, "serial", random.choice([1, 2, [1, 2], "50%"])),
            (random.random() < 0.1, "order", "reverse_sorted"),
            (self.has("limit", 0.6), "max_fail_percentage", random.choice([0, 34, 50])),
            (self.has("fatal", 0.3), "any_errors_fatal", True),
            (self.has("notify", 0.3), "force_handlers", True),
            (self.has("tags", 0.2), "tags", [random.choice(TAGS)]),
            (self.has("vars", 0.4), "vars", self.variables("play")),
            (self.has("vars", 0.2), "vars_files", ["play_vars.yml"]),
            (self.has("role", 0.7), "roles", [self.role_use(ROLES) for _ in range(random.randint(1, 2))]),
        ]
        play |= {keyword: value for is_chosen, keyword, value in options if is_chosen}
        play |= {section: self.tasks(Place(1)) for section in ("pre_tasks", "post_tasks") if random.random() < 0.25}
        play["tasks"] = self.tasks(Place(2), size)
        return play | ({"handlers": self.handlers(TOPICS[:3])} if "notify" in self.features else {})


def project(random: Random) -> tuple[dict[str, str], list[str]]:
    """The files of a project, and the flags to run it with."""
    made = Project(random)
    for name in ROLES * ("role" in made.features):
        made.role(name)
    plays = [made.play(4)] + [made.play(1) for _ in range(random.random() < 0.4)]
    if random.random() < 0.2:
        made.files["imported.yml"] = write([plays.pop()])
        kept = {key: value for key, value in made.inherited().items() if key in ("when", "tags", "vars")}
        plays.append({"import_playbook": "imported.yml"} | kept)
    files = made.files | {"playbook.yml": write(plays), "inventory.ini": "h3\n[pair]\nh1\nh2\n[late]\n"}
    files["play_vars.yml"] = yaml(made.variables("file"))
    for name in ("group_vars/all", "group_vars/pair", "group_vars/late", "host_vars/h1"):
        if made.has("vars", 0.3):
            files[f"{name}.yml"] = yaml(made.variables(name))
    flags = [random.choice(["--tags", "--skip-tags"]), random.choice(["red", "blue", "red,untagged", "never,blue"])]
    more = random.choices([[], ["--check"], ["--limit", "h2,h3"], ["--force-handlers"]], [12, 1, 1, 1])[0]
    return files, flags * made.has("tags", 0.8) + ["-e", "w=extra"] * made.has("vars", 0.1) + more
