// Speech in, through the server, and speech out, through the browser's own voices.

export const canReadAloud = "speechSynthesis" in window;

/** A second press stops it. A voice on this device comes first, as others send the text away. */
export function readAloud(text, language) {
  if (speechSynthesis.speaking) return speechSynthesis.cancel();
  const utterance = new SpeechSynthesisUtterance(text);
  utterance.lang = language;
  utterance.voice = speechSynthesis.getVoices().find((voice) => voice.localService && voice.lang.startsWith(language)) ?? null;
  speechSynthesis.speak(utterance);
}

/** `heard` gets the text, for the user to read before sending it; `tell` gets notes on how it is going. */
export function offerMicrophone(button, url, seconds, { heard, tell }) {
  if (!seconds || !navigator.mediaDevices || !window.MediaRecorder) return button.remove();
  let recorder;

  async function record() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    try {
      recorder = new MediaRecorder(stream);
      const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
      const limit = setTimeout(() => recorder.stop(), seconds * 1000);
      recorder.start();
      button.disabled = false;
      button.setAttribute("aria-pressed", "true");
      tell("Listening. Press the microphone again when you have finished.");
      return await recorded.finally(() => clearTimeout(limit));
    } finally {
      stream.getTracks().forEach((track) => track.stop());
      button.setAttribute("aria-pressed", "false");
    }
  }

  async function transcribe(audio) {
    button.disabled = true;
    tell("Writing it down…");
    const response = await fetch(url, { method: "POST", body: audio });
    const { text, message } = await response.json();
    tell(message ?? (text ? "Check the text, then send it." : "I heard no words. Try again."));
    if (text) heard(text);
  }

  button.hidden = false;
  button.addEventListener("click", async () => {
    if (recorder?.state === "recording") return recorder.stop();
    button.disabled = true;
    try {
      await transcribe(await record());
    } catch (error) {
      tell(error instanceof DOMException ? "The microphone is not available. Allow it in the browser, or type instead." : "The recording could not be sent. Try again.");
    }
    button.disabled = false;
  });
}
