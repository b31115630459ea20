from odel.tools import ToolError

from .base import State, World, by_number, pick

# Each class has a time, a trainer and its free places.
_CLASSES = {
    "spinning": ("Monday 07:30", "Marco", 6),
    "pilates": ("Tuesday 19:15", "Ingrid", 0),
    "boxing": ("Thursday 20:00", "Tess", 2),
    "rowing": ("Saturday 10:45", "Marco", 11),
}
# Each member has a plan, its monthly fee and a debt.
_MEMBERS = {
    "Ava Stone": ("gold", 55, 0),
    "Ben Carter": ("basic", 32, 48),
    "Nora Klein": ("basic", 32, 0),
    "Felix Young": ("student", 24, 72),
}
_BOOKINGS = {"B-71": ("Ava Stone", "pilates"), "B-72": ("Ben Carter", "boxing"), "B-73": ("Ava Stone", "rowing")}


class Gym(World):
    lookups = ("class_info", "member_info")
    actions = ("book_class", "cancel_booking", "notify_member")

    def start(self) -> State:
        return {f"booking {booking}": "active" for booking in _BOOKINGS}

    def class_info(self, name: str) -> str:
        """Tell when a class takes place, who teaches it and how many places are free.

        Args:
            name: The class's name.
        """
        lesson = pick(name, _CLASSES, "class")
        time, trainer, free = _CLASSES[lesson]
        return f"{lesson}: {time}, taught by {trainer}, {free} places free."

    def member_info(self, name: str) -> str:
        """Show a member's plan, monthly fee, unpaid balance and bookings.

        Args:
            name: The member's name.
        """
        member = pick(name, _MEMBERS, "member")
        plan, fee, debt = _MEMBERS[member]
        active = [
            key for key, (who, _) in _BOOKINGS.items() if (who, self.state[f"booking {key}"]) == (member, "active")
        ]
        bookings = ", ".join(f"{key} ({_BOOKINGS[key][1]})" for key in active) or "none"
        return f"{member}: {plan} plan, ${fee} a month, owes ${debt}. Bookings: {bookings}."

    def book_class(self, member: str, class_name: str) -> str:
        """Book a place in a class for a member.

        Args:
            member: The member's name.
            class_name: The class's name.
        """
        person, lesson = pick(member, _MEMBERS, "member"), pick(class_name, _CLASSES, "class")
        if not _CLASSES[lesson][2]:
            raise ToolError(f"The {lesson} class is full.")
        self.append("new bookings", f"{person}: {lesson}")
        return f"Booked {lesson} for {person}, {_CLASSES[lesson][0]}."

    def cancel_booking(self, booking_id: str) -> str:
        """Cancel a booking.

        Args:
            booking_id: The booking's id, for example B-10.
        """
        booking = by_number(booking_id, _BOOKINGS, "booking")
        self.state[f"booking {booking}"] = "cancelled"
        return f"Booking {booking} is cancelled."

    def notify_member(self, member: str, message: str) -> str:
        """Send a notification to a member's app.

        Args:
            member: The member's name.
            message: What it says.
        """
        person = pick(member, _MEMBERS, "member")
        self.append(f"notifications to {person}", message)
        return f"Notified {person}."
