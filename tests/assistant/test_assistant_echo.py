"""What the model was given to read is not passed on as its reply."""


def test_a_block_of_memories_that_the_model_repeats_is_taken_out_of_the_reply(rig):
    bot, model = rig.start()
    model.will("<eunoe>\n#1 [discovery] The port is behind the bastion\n</eunoe>\nIt is 6380.")
    assert bot.ask("Which port?") == "It is 6380."
