from datetime import timedelta

from odel.tools import ToolError

from .base import State, World, by_number, pick

# Each job has its day from today, its time, a car, a customer and a price.
_JOBS = {
    "J-51": (0, "09:00", "Volvo brake service", "Omar Haddad", 340),
    "J-52": (1, "08:30", "Fiat oil change", "Greta Lund", 85),
    "J-53": (1, "14:00", "Skoda gearbox repair", "Paul Ivers", 1260),
    "J-54": (2, "11:00", "Mazda tyre swap", "Yuki Mori", 120),
}
_PARTS = {"spark plug": (24, 7.5), "battery": (0, 110.0), "wiper blade": (3, 14.0), "oil filter": (9, 11.0)}
_MACHINES = {"compressor": "on", "paint oven": "off", "car wash": "on", "extractor fan": "off"}


def _part(name: str) -> str:
    return pick(name.replace("ies", "y"), _PARTS, "part")


class Garage(World):
    lookups = ("jobs_on", "part_stock", "machine_states")
    actions = ("move_job", "drop_job", "order_part", "switch_machine", "text_person")

    def start(self) -> State:
        return {job: f"{self.today + timedelta(day)} {time}" for job, (day, time, *_) in _JOBS.items()} | _MACHINES

    def jobs_on(self, day: str) -> str:
        """List a day's jobs, each with its id, time, customer and price.

        Args:
            day: The date, as YYYY-MM-DD.
        """
        jobs = [job for job in _JOBS if self.state[job].startswith(day)]
        lines = (
            f"{job} at {self.state[job][-5:]}: {_JOBS[job][2]} for {_JOBS[job][3]}, ${_JOBS[job][4]}" for job in jobs
        )
        return "; ".join(lines) or f"No jobs on {day}."

    def part_stock(self, part: str) -> str:
        """Tell how many of a part are in stock, and its price.

        Args:
            part: The part's name.
        """
        name = _part(part)
        return f"{name}: {_PARTS[name][0]} in stock, ${_PARTS[name][1]:.2f} each."

    def machine_states(self) -> str:
        """Show which machines are on and which are off."""
        return "; ".join(f"{machine}: {self.state[machine]}" for machine in _MACHINES)

    def move_job(self, job_id: str, day: str, time: str) -> str:
        """Move a job to another day or time.

        Args:
            job_id: The job's id, such as J-10.
            day: The date, as YYYY-MM-DD.
            time: The time, as HH:MM.
        """
        job = by_number(job_id, _JOBS, "job")
        if f"{day} {time}" in self.state.values():
            raise ToolError(f"{day} {time} is taken.")
        self.state[job] = f"{day} {time}"
        return f"{job} is now on {day} at {time}."

    def drop_job(self, job_id: str) -> str:
        """Take a job off the schedule.

        Args:
            job_id: The job's id, such as J-10.
        """
        job = by_number(job_id, _JOBS, "job")
        self.state[job] = "dropped"
        return f"{job} is off the schedule."

    def order_part(self, part: str, quantity: int) -> str:
        """Order parts from the supplier.

        Args:
            part: The part's name.
            quantity: How many.
        """
        name = _part(part)
        self.append("orders", f"{quantity} {name}")
        return f"Ordered {quantity} of {name}."

    def switch_machine(self, machine: str, on: bool) -> str:
        """Switch a machine on or off.

        Args:
            machine: The machine's name.
            on: True for on, false for off.
        """
        name = pick(machine, _MACHINES, "machine")
        self.state[name] = "on" if on else "off"
        return f"The {name} is {self.state[name]}."

    def text_person(self, name: str, text: str) -> str:
        """Send a text message.

        Args:
            name: Who gets it.
            text: What it says.
        """
        person = pick(name, ["Lena Roth", *(job[3] for job in _JOBS.values())], "person")
        self.append(f"texts to {person}", text)
        return f"Texted {person}."
