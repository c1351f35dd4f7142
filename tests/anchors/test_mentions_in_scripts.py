"""Quotations in scripts that have no spaces."""

from eunoe.anchors import mentions


def test_a_quotation_in_chinese_is_not_also_an_empty_one():
    assert [each.text for each in mentions.find("`连接池`")] == ["连接池"]
