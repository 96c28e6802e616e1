"""Installing and uninstalling with bm, which exits 0 whatever happens."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from hdc_wrappers import install_script, transfer
from hdc_wrappers.apps import BUNDLE_NAME, check_bundle
from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import InstallError, PackageError
from hdc_wrappers.shell import Stream
lazy from hdc_wrappers.builds import Build, digest
lazy from hdc_wrappers.device import Device
lazy from hdc_wrappers.packages import (
    Package,
    read_package,  # not at the top: most users of a phone never open a zip
)

_NOT_INSTALLED = 9568386
_REINSTALL = "pass --reinstall to remove the app and its data first."
_SIGN = "Sign it in DevEco Studio (File > Project Structure > Signing Configs) with this phone attached."
_FIXES = {
    9568257: f"This phone does not trust the certificate that signed it. {_SIGN}",
    9568263: f"Raise its versionCode, or {_REINSTALL}",
    9568267: f"The app on the phone has another entry module. Use the same name, or {_REINSTALL}",
    9568286: f"Sign it with the same kind of profile (debug or release) as the app on the phone, or {_REINSTALL}",
    9568288: "Free some storage on the phone.",
    9568289: "Remove the restricted permission from module.json5, or sign with a profile that grants it.",
    9568297: "Update the phone, or lower compatibleSdkVersion in build-profile.json5.",
    9568304: "Add this kind of device to deviceTypes in module.json5.",
    9568305: "Install the .hsp files that it depends on in the same call.",
    9568320: f"Use the -signed package. {_SIGN}",
    9568322: _SIGN,
    9568329: _SIGN,
    9568332: f"The app on the phone has another signature. Sign it with the same profile, or {_REINSTALL}",
    9568336: f"Build all modules in the same mode (debug or release) as the app on the phone, or {_REINSTALL}",
    9568347: "Add the phone's ABI (arm64-v8a) to abiFilters in build-profile.json5.",
    9568393: _SIGN,
    9568401: "Turn on developer mode in the phone's settings.",
    9568402: "A package signed for the store cannot be installed by hdc. Sign it with a debug profile.",
    9568423: f"The signing profile does not list this phone. {_SIGN}",
}
_CODED = re.compile(r"code:(\d{1,10})\s*(?:error: )?(.*)", re.DOTALL)


def install(device: Device, paths: Sequence[Path], reinstall: bool, timeout: float) -> bool:
    if not paths:
        raise PackageError("Nothing to install. Name at least one .hap, .hsp or .app file.")
    deadline = Deadline(timeout)
    apps: dict[str, list[Package]] = {}
    # Libraries shared between apps go first: bm refuses an app whose library is missing.
    for package in sorted(map(_read, dict.fromkeys(paths)), key=_is_shared, reverse=True):
        apps.setdefault(package.bundle, []).append(package)
    changed = [_install_app(device, bundle, packages, reinstall, deadline) for bundle, packages in apps.items()]
    return any(changed)


def uninstall(device: Device, bundle: str, timeout: float) -> None:
    said = device.shell(["bm", "uninstall", "-n", check_bundle(bundle)], timeout).text
    if "uninstall bundle successfully" not in said:
        raise install_error(device.serial, "uninstall", said)


def install_error(serial: str, action: str, said: str) -> InstallError:
    coded = _CODED.search(said)
    code = int(coded[1]) if coded else None
    text = " ".join((coded[2] if coded else said).split())[:2000]
    reason = f"{text.rstrip('.') or 'bm gave no reason'}{f' ({code})' if coded else ''}"
    return InstallError(f"{serial}: {action} failed: {reason}.\n{_FIXES.get(code or 0, '')}".rstrip(), code, text)


def _read(path: Path) -> Package:
    package = read_package(path)
    if path.suffix.lower() not in (".hap", ".hsp", ".app"):
        raise PackageError(f"{path} is not named .hap, .hsp or .app, and bm goes by the name. Rename it.")
    if not BUNDLE_NAME.fullmatch(package.bundle):
        raise PackageError(f"{path} has {package.bundle[:200]!r} for a bundle name. Correct bundleName in app.json5.")
    return package


def _install_app(device: Device, bundle: str, packages: list[Package], reinstall: bool, deadline: Deadline) -> bool:
    builds = [Build.of(package.path) for package in packages]
    copies = [transfer.scratch_path(build.path.suffix.lower()) for build in builds]
    shared = _is_shared(packages[0])
    reinstall = reinstall and not shared  # bm will not remove a library as it does an app, and it holds no data
    script = install_script.compose(
        bundle, digest(builds), copies, builds[-1].size, shared=shared, timeout=deadline.remaining
    )
    label, cleanup = f"install {bundle}", f"rm -f {' '.join(copies)}"

    def send(taken: Callable[[], bool] | None = None) -> None:
        for build, copy in zip(builds, copies, strict=True):
            transfer.send_to_scratch(device, build.path, copy, deadline.remaining, taken)
            build.check_unchanged()

    try:
        if reinstall:
            send()  # first, so that a failed transfer costs nobody their data
            _remove_if_there(device, bundle, deadline)
        with Stream(
            device, script, deadline.remaining, pipe=install_script.PIPE, label=label, cleanup=cleanup
        ) as phone:
            lines = iter(lambda: phone.readline(deadline.remaining), None)
            if next(lines, None) is None and phone.status == install_script.SAME_BYTES:
                return False
            if not reinstall:
                send(phone.has_ended)
            said = "\n".join(lines)
        if install_script.INSTALLED not in said:
            raise install_error(device.serial, "install", said)
    except BaseException:
        transfer.discard(device, *copies, install_script.receipt_path(bundle))
        raise
    return True


def _remove_if_there(device: Device, bundle: str, deadline: Deadline) -> None:
    try:
        uninstall(device, bundle, deadline.remaining)
    except InstallError as error:
        if error.code != _NOT_INSTALLED:
            raise


def _is_shared(package: Package) -> bool:
    return any(module.app.get("bundleType") == "shared" for module in package.modules)
