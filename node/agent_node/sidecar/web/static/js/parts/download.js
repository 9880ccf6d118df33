// A button that downloads an export. An encrypted home refuses until the owner says for whom to encrypt it.

import { download } from "../api.js";
import { html } from "../view.js";
import { Action } from "./actions.js";
import { Check, Dialog, Field, openDialog } from "./dialog.js";

function Protection({ fileName, given }) {
  async function submit({ recipient, plain }) {
    await download(recipient ? `${fileName}.age` : fileName, { ...given, recipient, encrypt: plain ? false : undefined });
    return recipient ? "Downloaded, encrypted." : "Downloaded in the clear.";
  }
  return html`
    <${Dialog} title="This home is encrypted" verb="Download" submit=${submit}>
      <${Field} name="recipient" label="The reader's public key" placeholder="age1…" hint="age-keygen makes one. Only its holder can open the file." />
      <${Check} name="plain" label="Don't encrypt it" hint="Whoever gets the file can read it." />
    <//>`;
}

export function Download({ fileName, given = {}, ...rest }) {
  const work = () =>
    download(fileName, given).catch((error) => {
      if (error.code !== "recipient_needed") throw error;
      openDialog(Protection, { fileName, given });
    });
  return html`<${Action} icon="download" work=${work} ...${rest} />`;
}
