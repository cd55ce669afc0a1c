// A reviewer's hand of cards. The next ones are loaded ahead, so a decision shows the next image without waiting.

import { post } from "../core/api.js";
import { href } from "../core/route.js";
import { Undos } from "../core/saving.js";
import { keep, recall, reviewer } from "../core/session.js";
import { holdKeys } from "../core/typeahead.js";

const HAND = { findings: 5, pairs: 3, chains: 2 };
const RENEW_SECONDS = 60;
const POLL_SECONDS = 4;

const numbersOf = (card) => card.findings.map((finding) => finding.number);

// Each deal replaces what the server thinks that we hold, so deals must arrive in order.
let deals = Promise.resolve();

export class Deck {
  /** The card on show. Null while one is loading, when keys decide nothing. */
  current = null;
  hand = [];
  others = [];
  #saving = new Set();
  #open = true;
  #queued = false;
  #turn = 0;
  #undoing = 0;

  /**
   * `view.prepare(card)` loads a card's images; `view.show(card)` shows it, or that there is none;
   * `view.leave()` says that the card on show takes no more keys;
   * `view.dealt(afresh)` follows each change to the hand; and `view.failed(error)` says that nothing can be dealt.
   */
  constructor(scope, first, view) {
    Object.assign(this, { scope, view, who: reviewer.name, first: Number(first) || null });
    this.undos = new Undos(scope.deck);
    this.skipped = recall(`skipped ${scope.deck}`, []);
    let seconds = 0;
    // An audit may be running, so an empty hand asks often.
    this.timer = setInterval(() => {
      seconds += POLL_SECONDS;
      if (!document.hidden && (!this.hand.length || seconds % RENEW_SECONDS === 0)) this.#refill();
    }, POLL_SECONDS * 1000);
    this.#refill();
  }

  /** `value` may be a promise. `findings` are those of the card's that are decided. */
  decide(action, value, findings = this.current?.findings) {
    const card = this.current;
    if (!card || !findings.length) return;
    const shown = findings.map(({ number, given, suggested }) => ({ number, given, suggested }));
    const [{ id, number }] = findings;
    const write = async () => {
      const { change } = await post("decide", { shown, action, value: await value, seen: card.version });
      return { change, numbers: numbersOf({ findings }) };
    };
    this.#saving.add(card);
    const link = { text: "See the item", href: href("item", { id }) };
    this.undos.save(number, write, `your decision on ${id}`, link).then(() => {
      this.#saving.delete(card);
      this.#refill();
    });
    this.#advance();
  }

  skip(numbers = this.current && numbersOf(this.current)) {
    if (!this.current) return;
    this.#setSkipped([...this.skipped, numbers]);
    this.#advance();
  }

  /** Leave some of a card's findings out of this round, and stay on it. */
  setAside(numbers) {
    if (numbers.length) this.#setSkipped([...this.skipped, numbers]);
  }

  back() {
    if (!this.skipped.length) return;
    const [number] = this.skipped.at(-1);
    this.#setSkipped(this.skipped.slice(0, -1));
    holdKeys(this.#restart(number));
  }

  unskipAll() {
    this.#setSkipped([]);
    this.#restart(null);
  }

  undo() {
    holdKeys(this.#takeBack());
  }

  close() {
    if (!this.#open) return;
    this.#open = false;
    clearInterval(this.timer);
    const release = () =>
      post("deal", { deck: this.scope.deck, who: this.who, holding: [...this.#saving].flatMap(numbersOf) });
    deals = deals.then(release).catch(() => {});
  }

  #setSkipped(skipped) {
    keep(`skipped ${this.scope.deck}`, (this.skipped = skipped));
  }

  async #takeBack() {
    const place = this.hand[0]?.findings[0].number;
    this.#leave();
    this.#undoing++;
    const step = await this.undos.undo();
    this.#undoing--;
    return (await this.#restart(step?.place ?? place)) && Boolean(step);
  }

  /** Resolves to whether the finding `first` is then on show. */
  async #restart(first) {
    Object.assign(this, { first, hand: [] });
    this.#leave();
    this.#refill();
    await deals;
    await this.hand[0]?.ready;
    return this.current !== null && numbersOf(this.current).includes(first);
  }

  #leave() {
    this.current = null;
    this.#turn++;
    this.view.leave();
  }

  #advance() {
    this.hand.shift();
    this.#leave();
    if (this.hand.length) this.#present();
    // A decision asks for more once it is saved. While the store is slow, the hand must not run dry meanwhile.
    if (!this.#saving.size || this.hand.length < HAND[this.scope.deck] - 1) this.#refill();
  }

  async #present() {
    const [card, turn] = [this.hand[0] ?? null, ++this.#turn];
    await card?.ready;
    if (turn !== this.#turn || !this.#open || this.#undoing) return;
    this.current = card;
    this.view.show(card);
    this.view.dealt(false);
  }

  #refill() {
    if (this.#queued || !this.#open) return;
    this.#queued = true;
    deals = deals.then(() => this.#deal()).catch((error) => this.#open && !this.hand.length && this.view.failed(error));
  }

  async #deal() {
    this.#queued = false;
    if (!this.#open) return;
    const { hand, first } = this;
    const saving = this.#saving.size > 0;
    const answer = await post("deal", {
      ...this.scope,
      who: this.who,
      first,
      count: Math.max(0, HAND[this.scope.deck] - hand.length),
      holding: [...hand, ...this.#saving].flatMap(numbersOf),
      skipped: this.skipped.flat(),
    });
    if (hand !== this.hand || !this.#open) return;
    Object.assign(this, { first: null, others: answer.others });
    // The card on show stays even if it is lost: swapping it would turn a key meant for it on another.
    const kept = hand.filter(
      (card, index) => !index || !numbersOf(card).some((number) => answer.lost.includes(number)),
    );
    if (kept.length < hand.length) this.#refill();
    for (const card of answer.cards) card.ready = this.view.prepare(card);
    hand.splice(0, hand.length, ...kept, ...answer.cards);
    // An item's next finding is dealt only once the last is saved, so until then an empty hand means nothing.
    if (!this.current && (hand.length || !saving)) this.#present();
    this.view.dealt(true);
  }
}
