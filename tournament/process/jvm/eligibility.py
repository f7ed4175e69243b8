"""Decide from a Java program's bytecode whether it can share a JVM with its earlier launches.

The check is an allowlist of library members. It excludes reflection, so the constant pools name
everything that the program can reach.
"""

import re
from collections.abc import Callable, Iterable

from tournament.process.jvm.class_file import FORMAT_ERRORS, ClassFile
from tournament.process.start_strategy import WarmStartError

LAUNCHER_CLASS = "tournament/ResidentLauncher"
_MAX_CLASS_COUNT = 1000
_REDIRECTED_MEMBERS = (
    "java/lang/System.exit",
    "java/lang/invoke/LambdaMetafactory.metafactory",
    "java/lang/invoke/StringConcatFactory.makeConcatWithConstants",
    "java/lang/runtime/ObjectMethods.bootstrap",
)
_ALLOWED_MEMBER = re.compile(
    r"""
    \[ | java/(math|text|time|time/format|time/temporal|io|nio/charset)/[\w$]+\.
    | java/util/((function|stream|regex|concurrent/atomic)/)?[\w$]+\.
    | java/util/concurrent/ThreadLocalRandom\. | java/nio/file/(Files|Paths?|\w+Exception)\.
    | java/lang/(
        Object|String|StringBuilder|StringBuffer|CharSequence|Appendable|Math|StrictMath|Number
        |Boolean|Byte|Character|Short|Integer|Long|Float|Double|Void|Enum|Record|Comparable|Iterable
        |Runnable|AutoCloseable|ThreadLocal|Throwable|\w*Exception|\w*Error
      )\.
    | java/lang/System\.(
        in|out|err|setIn|setOut|setErr|arraycopy|lineSeparator|nanoTime|currentTimeMillis
        |identityHashCode|getProperty|getenv(?=:\(L)
      ):
    | java/lang/Class\.(desiredAssertionStatus|getName|getSimpleName):
    """,
    re.VERBOSE,
)
# Exceptions to the above. A name is denied on any class, since the program's may inherit it.
_DENIED_MEMBER = re.compile(
    r"""
    ^java/(io/(Console|Object|Piped) | util/(Timer|Weak|Service|\w*ResourceBundle|TimeZone))
    | FileDescriptor | StreamSupport | InputStream\.skip | \.parallel
    | \.(wait|intern|getStackTrace|deleteOnExit):
    | java/time/(DayOfWeek|Month)\b  # as hash keys, they would keep their codes between launches
    """,
    re.VERBOSE,
)
# These collections iterate in an order that a JVM chooses once, at random.
_SALTED_MEMBER = re.compile(r"java/util/((Set|Map)\.(of|copyOf)|stream/Collectors\.toUnmod)")
# Files and properties whose contents describe the process.
_DENIED_STRING = re.compile(r"^/?(dev|proc)(/|$)|JAVA_\w*OPTIONS|^(java\.(class|vm)|sun|jdk)\.")
# A cold JVM would load its own class of such a name, and not the program's.
_RESERVED_CLASS = re.compile(r"(javax?|jdk|sun|com/(sun|oracle)|org/(graalvm|xml|w3c)|tournament)/")
_CLASS_IN_DESCRIPTOR = re.compile(r"L([^;]+);")


def collect_classes(main_class: str, read_class: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """Return the patched class files that `main_class` can reach, by name.

    `read_class` takes a name such as a/B. Raises WarmStartError if a class is ineligible.
    """
    patched_classes: dict[str, bytes] = {}
    members_by_class: dict[str, list[str]] = {}
    pending_names = [main_class]
    while pending_names:
        name = pending_names.pop()
        if name in patched_classes or (content := read_class(name)) is None:
            continue
        if _RESERVED_CLASS.match(name) or len(patched_classes) == _MAX_CLASS_COUNT:
            raise WarmStartError(f"{name!r} has a reserved name, or there are too many classes")
        try:
            class_file = ClassFile(content)
            members_by_class[name] = class_file.list_members()
            patched_classes[name] = class_file.redirect_members(_REDIRECTED_MEMBERS, LAUNCHER_CLASS)
            check_strings(class_file.list_string_literals())
        except FORMAT_ERRORS as error:
            raise WarmStartError(f"the class file of {name!r} is unsupported") from error
        for text in class_file.texts.values():
            if text == "finalize":
                raise WarmStartError(f"{name!r} has a finalizer")
            pending_names += [text, *_CLASS_IN_DESCRIPTOR.findall(text)]
    if main_class not in patched_classes:
        raise WarmStartError(f"the main class {main_class!r} is not among the program's files")
    for name, members in members_by_class.items():
        for member in members:
            is_allowed = (
                member.partition(".")[0] in patched_classes
                or member.partition(":")[0] in _REDIRECTED_MEMBERS
                or _ALLOWED_MEMBER.match(member)
            )
            if not is_allowed or _DENIED_MEMBER.search(member):
                raise WarmStartError(f"{name!r} uses {member.partition(':')[0]!r}")
    return patched_classes


def uses_salted_collections(class_files: Iterable[bytes]) -> bool:
    """Return whether a program may behave differently in two JVMs, and never within one."""
    members = (member for content in class_files for member in ClassFile(content).list_members())
    return any(map(_SALTED_MEMBER.match, members))


def check_strings(strings: Iterable[str]) -> None:
    """Raise WarmStartError if one of `strings` names a file or property of the JVM process."""
    for string in strings:
        if _DENIED_STRING.search(string):
            raise WarmStartError(f"the program mentions {string[:80]!r}")
