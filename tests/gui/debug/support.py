from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTabBar

from crowdview.gui.scoring.report.window import ReportWindow
from tests.gui.user import LEFT


def open_tab(user, title):
    for bar in user.window.findChildren(QTabBar):
        for index in range(bar.count()):
            if bar.isVisible() and bar.tabText(index) == title:
                QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
    user.settle()


def open_page(user, title):
    """Of the report."""
    user.press("F4")
    open_tab(user, title)
    return user.shown(ReportWindow).tabs.currentWidget()


def click_crop(user, gallery, row):
    place = gallery.visualRect(gallery.model().index(row, 0)).center()
    QTest.mouseClick(gallery.viewport(), LEFT, pos=place)
    user.settle()


def save_as(user, path):
    user.choose(path)
    user.wait(path.exists)
    user.settle()


def click_item(user, tree, item):
    tree.scrollToItem(item)
    QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(item).center())
    user.settle()
