"""The pages in Firefox, which Playwright cannot drive as Debian builds it."""

from marionette_driver import By, Keys
from marionette_driver.marionette import Marionette

from benchmarks.harness import Process, free_port
from tests.helpers import eventually, required, write


def test_the_chat_page_and_the_studio(restaurant, tmp_path):
    port = free_port()
    write(tmp_path, {"user.js": f'user_pref("marionette.port", {port});'})
    command = [required("firefox-esr"), "--headless", "--marionette", "--profile", str(tmp_path)]
    firefox = Process(command, port, tmp_path, {"HOME": str(tmp_path)})
    firefox.start()
    try:
        browser = Marionette("127.0.0.1", port, startup_timeout=120)
        browser.start_session()

        def shows(text):
            return eventually(lambda: text in browser.find_element(By.TAG_NAME, "body").text)

        browser.navigate(restaurant.url)
        shows("Online")
        browser.find_element(By.ID, "text").send_keys("What are your opening hours?", Keys.ENTER)
        assert shows("Tuesday to Saturday")
        assert (
            browser.find_element(By.TAG_NAME, "header").value_of_css_property("background-color")
            == "rgb(255, 255, 255)"
        )
        browser.navigate(f"{restaurant.url}/studio#admin")
        shows("Conversations")
        browser.find_element(By.LINK_TEXT, "Answers").click()
        assert shows("What are your opening hours?")
    finally:
        firefox.stop()
