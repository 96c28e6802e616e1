"""What was tested, on what, and how."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from hmbridge.text import printable
from hmbridge_reports.journal import PhoneInfo, RunInfo
from hmbridge_reports.model import Provenance
from hmbridge_reports.words import Words


def provenance_of(run_info: RunInfo, phones: Iterable[PhoneInfo] = ()) -> Provenance:
    readings = list(phones)
    return Provenance(
        started=run_info.started,
        hosts=[run_info.host] if run_info.host else [],
        hmbridge_version=run_info.hmbridge_version,
        mode=run_info.mode,
        dialect=run_info.dialect,
        virtual=run_info.virtual or any(phone.virtual for phone in readings),
        apps=run_info.apps,
        phones=readings,
    )


def pool_provenance(parts: Sequence[Provenance]) -> Provenance:
    return Provenance(
        started=min((part.started for part in parts if part.started), key=moment, default=""),
        hosts=sorted({host for part in parts for host in part.hosts}),
        hmbridge_version=_joined(part.hmbridge_version for part in parts),
        mode=_joined(part.mode for part in parts),
        dialect=_joined(part.dialect for part in parts),
        virtual=any(part.virtual for part in parts),
        apps=sorted(unique(app for part in parts for app in part.apps), key=lambda app: (app.bundle, app.sha256)),
        phones=sorted(unique(phone for part in parts for phone in part.phones), key=lambda phone: phone.serial),
        run_ids=sorted({run_id for part in parts for run_id in part.run_ids}),
    )


def moment(iso: str) -> datetime:
    """For ordering runs from hosts in different time zones. A run with no readable time comes first."""
    try:
        time = datetime.fromisoformat(iso)
    except ValueError:
        time = datetime.min
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def properties(provenance: Provenance) -> dict[str, str]:
    """For JUnit's and Allure's properties."""
    words, apps, phones = Words(), provenance.apps, provenance.phones
    values = {
        "app": _joined(app.bundle for app in apps),
        "app_version": _joined(app.version for app in apps),
        "app_sha256": _joined(app.sha256 for app in apps),
        "build": words.build_kind(provenance),
        "mode": provenance.mode,
        "dialect": provenance.dialect,
        "virtual": str(provenance.virtual).lower(),
        "timings": words("virtual_warning" if provenance.virtual else "phone_clock"),
        "device": _joined(phone.serial for phone in phones),
        "model": _joined(phone.model for phone in phones),
        "os_build": _joined(phone.os_build for phone in phones),
        "api_level": _joined(phone.api_level for phone in phones),
        "host": _joined(provenance.hosts),
        "started": provenance.started,
        "hmbridge_version": provenance.hmbridge_version,
    }
    return {name: printable(value) for name, value in values.items() if value}


def unique[T](items: Iterable[T]) -> list[T]:
    return list({repr(item): item for item in items}.values())  # entries cannot be hashed


def _joined(values: Iterable[object]) -> str:
    return ", ".join(unique(str(value) for value in values if value))
