import re
from datetime import date, timedelta

from odel.tools import ToolError

from .base import State, World, by_number, digits, pick

# Each event is a title, the days from today, and a time.
_EVENTS = {
    "E11": ("Team stand-up", 1, "09:00"),
    "E12": ("Dentist", 1, "14:30"),
    "E21": ("Budget review with Hannah", 2, "10:00"),
    "E22": ("Yoga", 2, "18:00"),
    "E31": ("Lunch with Omar", 3, "12:30"),
    "E51": ("Car service", 5, "08:15"),
    "E52": ("Piano lesson", 5, "16:45"),
}
_PHONES = {"Hannah Weiss": "555-0142", "Omar Haddad": "555-0177", "Lucy Grant": "555-0119", "Diego Ruiz": "555-0163"}


class Calendar(World):
    lookups = ("list_events", "find_contact")
    actions = ("add_event", "move_event", "delete_event", "send_text")

    def start(self) -> State:
        return {f"event {key}": f"{self.today + timedelta(days)} {time}" for key, (_, days, time) in _EVENTS.items()}

    def list_events(self, day: str) -> str:
        """List the calendar's events on one day, each with its id and time.

        Args:
            day: A weekday's name, "today", "tomorrow", or a date as YYYY-MM-DD.
        """
        when = self._day(day)
        found = [f"{slot[11:]} {name}" for slot, name in sorted(self._taken().items()) if slot.startswith(str(when))]
        return f"{when:%A} {when}: {'; '.join(found) or 'no events'}."

    def find_contact(self, name: str) -> str:
        """Look up a person's phone number in the address book.

        Args:
            name: The person's name.
        """
        person = pick(name, _PHONES, "contact")
        return f"{person}: {_PHONES[person]}"

    def add_event(self, title: str, day: str, time: str) -> str:
        """Add an event to the calendar. Fails if the time is taken.

        Args:
            title: What the event is.
            day: A weekday's name, "today", "tomorrow", or a date as YYYY-MM-DD.
            time: When it starts, as HH:MM on the 24-hour clock.
        """
        slot = self._free_slot(day, time)
        self.state[f"new event {slot}"] = title
        return f"Added '{title}' on {slot}."

    def move_event(self, event_id: str, day: str, time: str) -> str:
        """Move an event to another day or time. Fails if the time is taken.

        Args:
            event_id: The event's id, from list_events.
            day: The new day: a weekday's name, "today", "tomorrow", or a date as YYYY-MM-DD.
            time: The new time, as HH:MM on the 24-hour clock.
        """
        event = self._event(event_id)
        self.state[f"event {event}"] = slot = self._free_slot(day, time)
        return f"Moved '{_EVENTS[event][0]}' to {slot}."

    def delete_event(self, event_id: str) -> str:
        """Delete an event from the calendar.

        Args:
            event_id: The event's id, from list_events.
        """
        event = self._event(event_id)
        self.state[f"event {event}"] = "deleted"
        return f"Deleted '{_EVENTS[event][0]}'."

    def send_text(self, phone: str, text: str) -> str:
        """Send a text message to a phone number.

        Args:
            phone: The phone number. find_contact gives a person's.
            text: The message.
        """
        if len(digits(phone)) < 7:
            raise ToolError(f"'{phone}' is not a phone number.")
        self.append(f"text to {digits(phone)}", text)
        return f"Text sent to {phone}."

    def _event(self, event_id: str) -> str:
        return by_number(event_id, [key for key in _EVENTS if self.state[f"event {key}"] != "deleted"], "event with id")

    def _taken(self) -> dict[str, str]:
        taken = {self.state[f"event {key}"]: f"{title} (id {key})" for key, (title, *_) in _EVENTS.items()}
        taken.pop("deleted", None)
        return taken | {key[10:]: title for key, title in self.state.items() if key.startswith("new event ")}

    def _day(self, day: str) -> date:
        try:
            return date.fromisoformat(day.strip()[:10])
        except ValueError:
            week = [self.today + timedelta(days) for days in range(7)]
            days = {"today": week[0], "tomorrow": week[1]} | {f"{when:%A}": when for when in week}
            return days[pick(day, days, "day")]

    def _free_slot(self, day: str, time: str) -> str:
        parts = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d))?(?::00)? ?([ap]m)?", time.strip().lower())
        if not parts:
            raise ToolError(f"'{time}' is not a time. Give it as HH:MM.")
        hour = int(parts[1]) % 12 + 12 * (parts[3] == "pm") if parts[3] else int(parts[1])
        slot = f"{self._day(day)} {hour:02}:{parts[2] or '00'}"
        if other := self._taken().get(slot):
            raise ToolError(f"{slot} is already taken by {other}.")
        return slot
