CALLS = []


def table(slots, key):
    CALLS.append(("table", slots))
    return {"refuse": {"day": "We are full that day."}} if slots["day"] == "2027-02-14" else None


async def ticket(slots):
    CALLS.append(("ticket", slots))
    return {"text": "Your seat is 4A.", "buttons": ["Thanks"], "slots": {"seat": "4A"}}
